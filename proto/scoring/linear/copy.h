/* A replica's copy of a linear model. docs/protocol.md has the fields of its deltas. */
#pragma once

#include "proto/base/hash_table.h"
#include "proto/scoring/bounds.h"
#include "proto/scoring/linear/linear.h"
#include "proto/scoring/scorer.h"

/* Zero it, and set the first two. */
typedef struct {
    size_t stride;
    bool is_compact;
    double *values;
    size_t capacity;      /* in positions */
    size_t count;         /* these two are for the compact form, whose position 0 stays blank */
    hash_table positions; /* by index */
} copied_values;

typedef struct {
    size_t outputs;
    size_t terms;
    uint64_t term_names; /* a bit for each */
    summation order;
    buffer formulas;      /* for each output: its bias, its divisor and its terms */
    copied_values values; /* of each feature, by output and then by term */
    bool predicts_numbers;
    score_bounds bounds; /* if it does */
} linear_copy;

/* Its copy is a linear_copy. */
extern const scorer scorer_linear;
