/* Log loss and AUC over a file's predictions, in constant memory. Both mean what they do in `stats`. */
#pragma once

#include "proto/base/buffer.h"

#include <percept/percept.h>

/* A zeroed one is empty. */
typedef struct {
    double ranked;   /* the rows whose class had a score */
    double examples; /* those of them that had a probability */
    double loss;
    double weight;
    double weighted_loss;
    uint64_t (*bins)[2]; /* of the scores given to wrong classes, and to true ones */
    buffer scores;       /* of the row at hand */
} scoresheet;

/* Adds row `i` of a prediction's reply, whose true class has the place `actual`. False without memory. */
bool scoresheet_add(scoresheet *s, const percept_value *reply, size_t i, size_t actual, double weight);
void scoresheet_fini(scoresheet *s);

/* These are NaN if there is nothing to divide by. */
double scoresheet_log_loss(const scoresheet *s, bool weighted);
double scoresheet_auc(const scoresheet *s);
