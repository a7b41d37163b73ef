/* How much each feature moves a model's scores: its weight, times the spread of its values if the learner
 * knows that. Use it only between messages. */
#pragma once

#include "daemon/tasks/estimator.h"

/* A scorer for each score column, as the model serves now. Zero it, and reuse it. */
typedef struct {
    const estimator *estimator;
    buffer scorers;
    buffer servings;
} strengths;

typedef struct {
    double strength;
    double weight;
    uint32_t position;
    uint32_t column;
} feature_strength;

/* False without memory. */
bool strengths_begin(strengths *s, const estimator *e);
void strengths_fini(strengths *s);

feature_strength strength_in_column(const strengths *s, uint32_t position, size_t column_index);
/* In the column where it is greatest. */
feature_strength strength_of(const strengths *s, uint32_t position);

static inline const scorer *strengths_scorer(const strengths *s, size_t column_index) {
    return &BUFFER_ITEMS(&s->scorers, scorer)[column_index];
}

/* Sets or lifts the limit on features, and forgets any that are over it. */
bool estimator_limit_features(estimator *e, size_t most_features, resources r, fault *f);
