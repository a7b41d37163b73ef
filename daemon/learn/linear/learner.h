/* A learner is the update rule of one linear score, for two classes or for a number. One-against-rest makes a
 * whole predictor of it, with a column of the table for each output. A learner is one file, which opens with
 * its equations and exports an algorithm whose `rule` is one of these. */
#pragma once

#include "daemon/learn/linear/delta.h"
#include "proto/scoring/linear/kernels.h"

enum { SCRATCH_MARGIN = 7 };

/* What a learner works on. The indices of the rows that it is given are positions in `cells`. */
typedef struct {
    double *cells;
    void *state; /* the learner's own struct, of doubles only, since it is stored as such */
    double lambda;
    const double *parameters;
    const kernels *kernels;
    double *scratch;         /* the learner's `scratch` doubles a feature, and SCRATCH_MARGIN more */
    bool touched;            /* the learner sets this when it writes the cells of the row's features */
    const row *ahead;        /* if given, a sparse row soon to come, whose cells the learner prefetches */
    double *judged;          /* if given, a learner that is judged by another score leaves that there */
    const training *example; /* what else is known of the one being learned */
} column;

typedef struct {
    size_t slots; /* doubles for each feature */
    size_t terms;
    summation order; /* SUM_IN_LANES if `learn` uses the kernels */
    size_t scratch;
    size_t state_bytes;
    size_t bias_offset; /* in the state, of the double that adds to the score */
    bool fetches_ahead; /* it has several slots, and uses `ahead`. With one, column_dot() does. */

    /* Optional: sets what in the state does not start at zero. */
    void (*start)(column *c);
    /* Learns that `x` has the target `y`, which for classes is -1 or 1, and returns the score that was served
     * for it beforehand. */
    double (*learn)(column *c, const row *x, double y, double weight);
    /* Optional: without it, the first slot and the bias serve as they are. linear_score() must make of this
     * the very score that `learn` would return. */
    serving (*serve)(const column *c);
    /* Optional: whether so many more examples might bring a call of column_rescale(). */
    bool (*may_rescale)(const column *c, size_t examples);
    /* Optional: adds to the served weight of the feature that has these slots, or with NULL to the bias.
     * Without it, the first slot is all that needs to move. */
    void (*shift)(column *c, double *slots, double amount);
    /* Optional, for a learner that takes features at any scale. */
    feature_facts (*describe)(const double *slots);
} learner;

extern const predictor_methods one_against_rest;
/* These are fields of an algorithm, and of a learner. */
#define ONE_AGAINST_REST(learner) .methods = &one_against_rest, .rule = &(learner)
#define ONE_WEIGHT_A_FEATURE .slots = 1, .terms = 1, .order = SUM_IN_LANES

#define EPSILON_PARAMETER                                                                                    \
    {                                                                                                        \
        "epsilon", "for regress: errors below so many standard deviations of the target cost nothing",       \
            SETTING_NUMBER, 0.05, 0, 10                                                                      \
    }

#define FORGET_PARAMETER                                                                                     \
    {                                                                                                        \
        "forget", "the share of a feature's past that fades each time it learns, 0 to 0.5", SETTING_NUMBER,  \
            0, 0, 0.5                                                                                        \
    }

/* Multiplies a whole column of one slot by `scale`, during `learn`. A product below `least` becomes 0. */
void column_rescale(column *c, double scale, double least);

static inline serving learner_serve(const learner *l, const column *c) {
    const double *bias = (const double *)c->state + l->bias_offset / sizeof(double);
    return l->serve ? l->serve(c) : (serving){.bias = *bias, .divisor = 1, .terms = {{.factor = 1}}};
}

/* The model borrows from `served`. */
static inline linear_model learner_model(const learner *l, const double *cells, const serving *served) {
    return (linear_model){cells,         l->slots, SIZE_MAX,     l->order,
                          served->terms, l->terms, served->bias, served->divisor};
}

static inline double learner_score(const learner *l, const column *c, const row *x) {
    serving served = learner_serve(l, c);
    linear_model m = learner_model(l, c->cells, &served);
    return linear_score(&m, x);
}

static inline double column_dot(const column *c, const row *x) {
    return c->ahead ? c->kernels->dot_fetching(c->cells, x, c->ahead) : c->kernels->dot(c->cells, x);
}

static inline void column_add(column *c, const row *x, double step) {
    c->kernels->add(c->cells, x, step);
    c->touched = true;
}

/* The dot product with one slot of features that have several. */
static inline double column_dot_slot(const column *c, const row *x, size_t slots, size_t slot) {
    double sum = 0;
    for (size_t i = 0; i < x->count; i++)
        sum += c->cells[row_index(x, i) * slots + slot] * row_value(x, i);
    return sum;
}

static inline double row_square(const row *x) {
    double sum = 0;
    for (size_t i = 0; i < x->count; i++)
        sum += row_value(x, i) * row_value(x, i);
    return sum;
}
