/* Small sums that predictors and tasks share. */
#pragma once

#include "proto/base/span.h"

#include <float.h>
#include <math.h>

/* What is left of a fading sum. It ends at 0, and never lingers among the denormals. */
static inline double faded(double sum, double kept) {
    return fabs(sum) < 1e-250 ? 0 : sum * kept;
}

/* Unlike fmin() and fmax(), these two are one instruction and no call. */
static inline double at_most(double value, double most) {
    return value < most ? value : most;
}

static inline double at_least(double value, double least) {
    return value > least ? value : least;
}

static inline double clamp(double value, double least, double most) {
    value = value < least ? least : value;
    return value > most ? most : value;
}

/* The nearest finite float32. */
static inline float narrowed(double value) {
    return (float)clamp(value, (double)-FLT_MAX, (double)FLT_MAX);
}

static inline bool doubles_are_finite(const void *numbers, size_t bytes) {
    bool finite = true;
    for (size_t i = 0; i < bytes / sizeof(double); i++)
        finite &= fabs(((const f64le *)numbers)[i]) < (double)INFINITY;
    return finite;
}

static inline bool floats_are_finite(const void *numbers, size_t bytes) {
    bool finite = true;
    for (size_t i = 0; i < bytes / sizeof(float); i++)
        finite &= fabsf(((const f32le *)numbers)[i]) < INFINITY;
    return finite;
}

/* A run of values far below a feature's scale may mean that the scale is wrong. It may also be a quiet spell
 * between bursts, or chance in a column with a long tail, so the run must last a fifth of the feature's life.
 * A value that is tiny beside the scale says more, and counts as TINY_COUNTS_AS values. */
#define SHORTEST_SMALL_RUN 128.0
#define LONGEST_SMALL_RUN 32000.0 /* which fits an int16_t */
#define TINY_COUNTS_AS 8.0

/* `count` is about how many values the feature has had. */
static inline double small_run_length(double count) {
    return clamp(SHORTEST_SMALL_RUN + count / 5, SHORTEST_SMALL_RUN, LONGEST_SMALL_RUN);
}
