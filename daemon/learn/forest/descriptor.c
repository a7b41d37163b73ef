/* The descriptors of forest. Its score columns are auto's, and forest.h says what the trees add. */
#include "daemon/learn/auto/auto.h"
#include "daemon/learn/forest/forest.h"

static const setting parameters[] = {
    [FOREST_LABEL_DELAY] = LABEL_DELAY_PARAMETER,
    [FOREST_BYTES] = {"forest_bytes", "the memory for the trees and the recent rows that they grow from",
                      SETTING_COUNT, 16 << 20, 1 << 19, 1 << 29},
    {0},
};

static const learner regressor = {
    .name = "forest", .parameters = parameters, .grows_trees = true, AUTO_REGRESSOR_FIELDS};

const learner learner_forest = {
    .name = "forest",
    .help = "trees mixed with auto, for tables whose columns interact; needs no tuning; gives probabilities",
    .regressor = &regressor,
    .parameters = parameters,
    .grows_trees = true,
    AUTO_CLASSIFIER_FIELDS,
};
