/* How a shadow has done beside its primary, on the same examples. comparison.c has the method. */
#pragma once

#include "daemon/tasks/workspace.h"

/* The loss. These numbers are stored. */
enum { BY_ERROR, BY_BRIER, BY_SQUARED_ERROR };

/* Sums by weight, where d is the shadow's loss less the other's. */
typedef struct {
    double examples;
    double weight;
    double heaviest;
    double differences; /* Σ w d */
    double squares;     /* Σ (w d)² */
    double errors;      /* these two are of the errors' squares, which for classes are 0 or 1 */
    double other_errors;
} paired_sums;

/* A zeroed one is ready. It is stored as a list of these numbers. */
typedef struct {
    double examples;
    double doublings; /* of FIRST_PERIOD, that `examples` has passed */
    paired_sums previous;
    paired_sums current;
    double measure;
} comparison;

typedef struct {
    double difference; /* below 0 if the shadow is better. These three are NaN until there is an example. */
    double lower;
    double upper;
} comparison_interval;

void comparison_add(comparison *c, const judgement *own, const judgement *other, size_t count);
comparison_interval comparison_bounds(const comparison *c);
/* Adds `examples`, `measure`, `verdict` and the figures to a map. */
void comparison_report(const comparison *c, fields *out);
