/* What the scores of a file's predictions add up to, in bounded memory. Log loss and AUC mean what they do in
 * `stats`. */
#pragma once

#include "clients/cli/eval/ranking.h"

#include <percept/percept.h>

/* Of a binary model's two classes, the one that its score is for. */
enum { POSITIVE_PLACE = 1 };

/* A zeroed one is empty. */
typedef struct {
    double ranked;   /* the rows whose class had a score */
    double examples; /* those of them that had a probability */
    double loss;
    double weight;
    double weighted_loss;
    uint64_t (*bins)[2]; /* of the scores given to wrong classes, and to true ones */
    buffer scores;       /* of the row at hand */
    ranking ranking;     /* empty unless the model is binary */
} score_sums;

/* Adds row `i` of a prediction's reply, whose true class has the place `actual`. False without memory. */
bool score_sums_add(score_sums *s, const percept_value *reply, size_t i, size_t actual, double weight);
void score_sums_fini(score_sums *s);

/* These are NaN if there is nothing to divide by. */
double score_sums_log_loss(const score_sums *s, bool weighted);
double score_sums_auc(const score_sums *s);
