/* The rows of a binary model, ranked by probability or score, in bounded memory. It gives the average
 * precision and what chosen thresholds would flag. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/scoring/metrics.h"

enum { MOST_THRESHOLDS = 7 };

/* A zeroed one is empty. */
typedef struct {
    bool of_probabilities; /* or else of scores; set it before the first row */
    double rows;
    double positives;
    buffer groups;         /* of rows that rank alike */
    unsigned ignored_bits; /* the low bits in which the values of one group may differ */
} ranking;

/* The counts of the positive class, if a row is predicted to be of it from `threshold` up. */
typedef struct {
    double threshold;
    class_counts counts;
} threshold_row;

typedef struct {
    threshold_row rows[MOST_THRESHOLDS];
    size_t count;
} threshold_table;

/* False without memory. */
bool ranking_add(ranking *r, double value, bool positive);
/* Call it after the last row, and before asking for any figure. */
void ranking_finish(ranking *r);

/* As scikit-learn's average_precision_score. NaN if no row is positive. */
double ranking_average_precision(const ranking *r);
/* Falling thresholds that find from a tenth of the positives to all of them. Empty if no row is positive. */
threshold_table ranking_thresholds(const ranking *r);
