/* What a model knows of its targets: the units in which its learner sees them, and which of them to believe.
 * targets.c says how. */
#pragma once

#include "proto/scoring/bounds.h"

enum { FIRST_TARGETS = 16 };

/* A larger target counts as this, so that sums of squares stay finite. */
#define LARGEST_TARGET 1e80

typedef struct {
    double value;
    double count;
} counted_value;

/* A zeroed one is ready. It is stored as a list of these numbers. */
typedef struct {
    double centre; /* the learner sees (y − centre) / unit */
    double unit;   /* 0 until two targets have differed */
    counted_value first[FIRST_TARGETS];

    /* The rest is of the targets that were believed. */
    double least;
    double most;
    double leeway; /* by how many more widths of that range a target may lie outside it */
    double count;
    double total_weight;
    double mean;
    double recent_mean; /* these two are in units */
    double recent_variance;
} target_scale;

/* Says whether the target is to be learned. It may change the units. */
bool targets_note(target_scale *s, double y, double weight);
/* For one that was read from outside. */
bool targets_are_sound(const target_scale *s);
score_bounds targets_bounds(const target_scale *s);

static inline double targets_unit(const target_scale *s) {
    return s->unit > 0 ? s->unit : 1;
}
