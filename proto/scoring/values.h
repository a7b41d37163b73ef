/* How a score becomes a predicted number with its interval, for the daemon and for replicas. */
#pragma once

#include "proto/scoring/trees/trees.h"
#include "proto/wire/pack.h"

typedef struct {
    double least;
    double most;
    double fallback; /* the value for a score that lies beyond those two */
    double radius;   /* of the interval around a value */
} value_limits;

/* Adds `limits` to a delta, and takes them from one. */
void value_limits_pack(const value_limits *limits, fields *delta);
bool value_limits_read(value_limits *limits, const object *delta, fault *f);
/* Adds `values`, `lower` and `upper` to a reply. */
void values_pack(const value_limits *limits, const double *values, size_t count, fields *reply);

/* A score that is so far off comes from a wild feature, and says nothing of the target. */
static inline double value_limited(const value_limits *limits, double score) {
    return score >= limits->least && score <= limits->most ? score : limits->fallback;
}

/* The value of a row that has this linear score. `trees` may be NULL. */
static inline double value_of(const value_limits *limits, const tree_ensemble *trees, const row *x,
                              double linear) {
    double value = value_limited(limits, linear);
    if (trees != NULL)
        trees_score(trees, x, &value, 1);
    return value_limited(limits, value);
}
