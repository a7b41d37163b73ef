/* A vector kept as scale × cells, so that multiplying it costs nothing. For columns of one slot. */
#pragma once

#include "daemon/learn/linear/learner.h"

/* Scales and cells stay above this or are zero, so no product of the two is a denormal. */
#define SCALED_LEAST 1e-150

/* A scale that has become too small moves into the cells, at the cost of a pass over the model. */
static inline void scaled_multiply(column *c, double *scale, double factor) {
    *scale *= factor;
    if (fabs(*scale) >= SCALED_LEAST)
        return;
    column_rescale(c, *scale, SCALED_LEAST);
    *scale = 1;
}

static inline double scaled_dot(const column *c, double scale, const row *x) {
    return scale * column_dot(c, x);
}

static inline void scaled_add(column *c, double scale, const row *x, double step) {
    column_add(c, x, step / scale);
}
