/* What the scores of a file's predictions add up to, in bounded memory. Log loss and AUC mean what they do in
 * `stats`. */
#pragma once

#include "clients/cli/ranking.h"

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
} scoresheet;

/* Adds row `i` of a prediction's reply, whose true class has the place `actual`. False without memory. */
bool scoresheet_add(scoresheet *s, const percept_value *reply, size_t i, size_t actual, double weight);
void scoresheet_fini(scoresheet *s);

/* These are NaN if there is nothing to divide by. */
double scoresheet_log_loss(const scoresheet *s, bool weighted);
double scoresheet_auc(const scoresheet *s);
