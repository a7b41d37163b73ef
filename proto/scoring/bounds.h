/* The range in which a predicted number is believed. A score beyond it comes from a wild feature, and says
 * nothing of the target. */
#pragma once

#include "proto/wire/unpack.h"

#include <float.h>

typedef struct {
    double least;
    double most;
    double fallback; /* the value for a score that lies beyond those two */
} score_bounds;

static inline double score_bounded(const score_bounds *b, double score) {
    return score >= b->least && score <= b->most ? score : b->fallback;
}

/* Takes them from a delta's `limits`. */
static inline bool score_bounds_read(score_bounds *b, const object *limits, fault *f) {
    return read_number(object_get(limits, "least"), "least", -DBL_MAX, DBL_MAX, &b->least, f) &&
           read_number(object_get(limits, "most"), "most", -DBL_MAX, DBL_MAX, &b->most, f) &&
           read_number(object_get(limits, "fallback"), "fallback", -DBL_MAX, DBL_MAX, &b->fallback, f);
}
