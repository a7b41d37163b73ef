#include "proto/examples/common_settings.h"

const setting setting_algorithm = {"algorithm", "one of the learners that perceptd --help lists",
                                   SETTING_NAME, .default_text = "auto"};
const setting setting_lambda = {"lambda", "regularisation, 0 to 10", SETTING_NUMBER, 1e-4, 0, 10};
const setting setting_classes = {"classes", "the negative and positive label, a longer list, or open",
                                 SETTING_LABELS, .default_text = "-1 and 1"};
const setting setting_window = {
    "window", "recent figures cover one to two times so many examples", SETTING_COUNT, 1000, 100, 1e9};
const setting setting_key_seconds = {
    "key_seconds", "how long a keyed prediction waits for its label", SETTING_NUMBER, 3600, 0.001, 1e8};
const setting setting_key_bytes = {"key_bytes",   "how much of the waiting keys' rows stays in memory",
                                   SETTING_COUNT, 64 << 20,
                                   1 << 10,       MAX_KEY_BYTES};
const setting setting_expired_label = {"expired_label",
                                       "is learned for a keyed prediction that gets no label", SETTING_LABEL,
                                       .default_text = "none"};

const setting setting_max_fed_bytes = {
    "max_fed_bytes", "a stream's messages that would make the model larger are skipped",
    SETTING_COUNT,   1 << 30,
    1 << 10,         1e15};

const setting setting_shadows = {"shadows", "another model, from whose examples this one learns too",
                                 SETTING_NAME, .default_text = "none"};
const setting setting_threshold = {"threshold",
                                   "the probability from which the positive class is named",
                                   SETTING_NUMBER,
                                   0,
                                   1e-12,
                                   1,
                                   .default_text = "none"};
const setting setting_abstain_below = {"abstain_below",
                                       "no class is named while the likeliest has a lower probability",
                                       SETTING_NUMBER,
                                       0,
                                       0,
                                       1,
                                       .default_text = "none"};
const setting setting_min_precision = {
    "min_precision",
    "keeps moving threshold, or with many classes abstain_below, to hold this precision",
    SETTING_NUMBER,
    0,
    0,
    0.999,
    .default_text = "none"};
const setting setting_max_features = {"max_features",
                                      "past this many features, those seen least lately are forgotten",
                                      SETTING_COUNT,
                                      0,
                                      0,
                                      INDEX_LIMIT,
                                      .default_text = "none"};
const setting setting_feature_names = {"feature_names",
                                       "keep the names of the strongest features, which may be private words",
                                       SETTING_SWITCH, 1};
