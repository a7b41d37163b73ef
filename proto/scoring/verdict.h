/* From scores to the fields of a prediction, for the daemon and for replicas. */
#pragma once

#include "proto/examples/classes.h"

typedef struct {
    const classes *classes;
    const double *scores; /* the columns of each example together */
    size_t count;
    bool with_probabilities;
} verdict;

/* Adds `labels` and `scores`, and where they apply `probabilities` and `classes`. */
void verdict_pack(const verdict *v, fields *reply);

/* The class that `count` scores pick, or SIZE_MAX if there are none. */
static inline size_t class_picked(const double *scores, size_t count, bool binary) {
    if (count == 0)
        return SIZE_MAX;
    size_t best = 0;
    for (size_t k = 1; k < count; k++)
        best = scores[k] > scores[best] ? k : best;
    return binary ? scores[0] > 0 : best;
}
