/* From scores to the fields of a prediction, for the daemon and for replicas. */
#pragma once

#include "proto/examples/classes.h"
#include "proto/scoring/decision.h"
#include "proto/scoring/values.h"

typedef struct {
    const classes *classes;
    const double *scores; /* the columns of each example together */
    size_t count;
    bool with_probabilities;
    decision decision;
    size_t top;          /* how many classes to rank, or 0 */
    value_limits limits; /* for numbers */
} verdict;

/* Reads a request's `top`, which is 0 if it is absent. */
bool verdict_read_top(const object *request, const classes *all, size_t *top, fault *f);
/* Adds `labels` and `scores`, and where they apply `probabilities`, `classes` and `top`. For numbers it adds
 * what values_pack() does. */
void verdict_pack(const verdict *v, fields *reply);
