/* How much each feature moves a model's scores: its weight, times the spread of its values if the predictor
 * knows that. Use it only between messages. */
#pragma once

#include "daemon/tasks/estimator.h"

typedef struct {
    double strength;
    double weight;
    uint32_t output;
} feature_strength;

feature_strength strength_in_output(const weight_view *v, uint32_t position, size_t output);
/* In the output where it is greatest. */
feature_strength strength_of(const weight_view *v, uint32_t position);

/* Sets or lifts the limit on features, and forgets any that are over it. */
bool estimator_limit_features(estimator *e, size_t most_features, resources r, fault *f);
