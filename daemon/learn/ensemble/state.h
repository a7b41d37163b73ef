/* All that the ensemble keeps. Both structs are stored as they lie in memory, and docs/formats.md describes
 * them. */
#pragma once

#include "daemon/learn/ensemble/contest.h"
#include "daemon/learn/ensemble/stored_moments.h"

/* Two cache lines, of which predicting reads the first. */
typedef struct {
    double weights[MEMBERS];
    float old_weights[MEMBERS]; /* see delay.h */
    stored_moments moments;
} feature;

typedef struct {
    double t;
    double positives; /* which only classes had */
    double nonzeros;  /* with one for the bias of each example */
    double bias_energy;
    double biases[MEMBERS];
    contest contest;

    /* See delay.h. */
    double period_start;
    double period_end;
    double memos_from;
    double old_biases[MEMBERS];
} state;

enum { SLOTS = sizeof(feature) / sizeof(double) };

/* One score column. */
typedef struct {
    state *state;
    feature *features; /* by position */
} ensemble;

INLINE ensemble ensemble_of(const column *c) {
    return (ensemble){c->state, (feature *)c->cells};
}

INLINE feature *feature_at(ensemble e, const row *x, size_t i) {
    return e.features + row_index(x, i);
}

/* The number of the example at hand, as a feature's `last_seen` holds it. */
INLINE uint32_t short_count(const state *s) {
    return (uint32_t)(uint64_t)clamp(s->t, 0, 0x1p53);
}
