/* From scores to the fields of a prediction, for the daemon and for replicas. */
#pragma once

#include "proto/scoring/decision.h"
#include "proto/tasks/form.h"

extern const task_form form_classify;

typedef struct {
    const classes *classes;
    const double *scores; /* the columns of each example together */
    size_t count;
    bool with_probabilities;
    link_function link;
    decision decision;
    size_t top; /* how many classes to rank, or 0 */
} verdict;

/* Adds `labels` and `scores`, and where they apply `probabilities`, `classes` and `top`. */
void verdict_pack(const verdict *v, fields *reply);
