/* What `forest`, whose linear part is auto, and the migrations take from it. */
#pragma once

#include "daemon/learn/auto/merging.h"
#include "daemon/learn/auto/serving.h"

#define LABEL_DELAY_PARAMETER                                                                                \
    { "label_delay", "examples by which labels may trail predictions", SETTING_COUNT, 1024, 0, 1e9 }

/* Its methods for classes. A predictor that adds to them begins its own struct with an auto_state. */
extern const predictor_methods auto_methods;

/* The methods that stay as they are in such a predictor. */
#define AUTO_CELL_METHODS                                                                                    \
    .number_bytes = sizeof(float), .set_outputs = auto_set_outputs, .feature_bytes = auto_feature_bytes,     \
    .teach_class = auto_teach_class, .score_class = auto_score_class, .memo_bytes = sizeof(auto_memo),       \
    .write_memo = auto_write_memo, .is_softmax = auto_is_softmax, .terms = auto_terms,                       \
    .weight = auto_weight, .describe = auto_describe

bool auto_set_outputs(predictor *p, size_t count, resources r, fault *f);
size_t auto_feature_bytes(const predictor *p, size_t outputs);
void auto_teach_class(predictor *p, const training *t, const row *positions, bool is_own, double weight);
