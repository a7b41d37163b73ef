/* The area under the ROC curve, from scores that have been counted into bins. */
#pragma once

#include <math.h>

/* Zero it, and add the bins from the lowest scores to the highest. */
typedef struct {
    double negatives;
    double positives;
    double ordered_pairs;
} auc_sums;

/* A positive and a negative in one bin count as half in order. */
static inline void auc_add_bin(auc_sums *s, double negatives, double positives) {
    s->ordered_pairs += positives * (s->negatives + negatives / 2);
    s->negatives += negatives;
    s->positives += positives;
}

/* NaN unless there were both kinds. */
static inline double auc_of(const auc_sums *s) {
    double pairs = s->positives * s->negatives;
    return pairs > 0 ? s->ordered_pairs / pairs : (double)NAN;
}
