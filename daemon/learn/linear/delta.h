/* The deltas of a predictor that is linear. They have each score as terms, each a factor times one number of
 * every feature. So a learner that changes all its weights at once only changes a factor, and its deltas stay
 * sparse. docs/protocol.md has the fields. */
#pragma once

#include "daemon/learn/predictor.h"
#include "proto/scoring/linear/copy.h"

enum { MAX_TERMS = 8 };

/* How one output predicts: see linear.h. */
typedef struct {
    double bias;
    double divisor;
    term terms[MAX_TERMS];
} serving;

typedef struct {
    size_t slots[MAX_TERMS];
    size_t count;
} term_list;

typedef struct {
    summation order;
    serving (*serve)(const predictor *p, size_t output);
    /* Writes a feature's value for each output, and within that for each listed term. */
    void (*write_values)(const predictor *p, size_t position, const term_list *terms, f64le *out);
} linear_source;

bool linear_write_delta(const predictor *p, const delta_request *wanted, const linear_source *source,
                        fields *delta, fault *f);
