/* The metrics of a classifier, as both `stats` and `percept eval` define them. Counts may be sums of weights.
 * A metric with nothing to divide by is NaN. */
#pragma once

#include <math.h>

static inline double ratio(double part, double whole) {
    return whole > 0 ? part / whole : (double)NAN;
}

/* The examples that are of one class, those that were predicted to be, and those that are both. */
typedef struct {
    double actual;
    double predicted;
    double right;
} class_counts;

static inline double precision_of(class_counts c) {
    return ratio(c.right, c.predicted);
}

static inline double recall_of(class_counts c) {
    return ratio(c.right, c.actual);
}

/* Sums over all classes. Zero it, and add each class. */
typedef struct {
    double examples;
    double right;
    double commonest; /* the examples of the largest class */
    double present;   /* the classes that had an example: the macro averages are over these */
    double precisions;
    double recalls;
} class_totals;

static inline void class_totals_add(class_totals *t, class_counts c) {
    t->examples += c.actual;
    t->right += c.right;
    t->commonest = fmax(t->commonest, c.actual);
    t->present += c.actual > 0;
    t->precisions += c.right > 0 ? precision_of(c) : 0;
    t->recalls += c.right > 0 ? recall_of(c) : 0;
}

/* For the area under the ROC curve. Zero it, and add bins of scores from the lowest to the highest. */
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

static inline double auc_of(const auc_sums *s) {
    return ratio(s->ordered_pairs, s->positives * s->negatives);
}
