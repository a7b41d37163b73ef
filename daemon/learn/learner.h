/* A learner is one file that exports one of these descriptors, and one line in learners.c. Storing,
 * publishing, help and the checking of settings all follow from the descriptor.
 *
 * A learner is binary. A model with many classes runs one on each of its score columns. A learner that can
 * also predict numbers, or rewards, has a further descriptor for that, of the same name. */
#pragma once

#include "daemon/table/table.h"
#include "proto/examples/common_settings.h"
#include "proto/scoring/linear/kernels.h"
#include "proto/scoring/linear/scorer.h"
#include "proto/wire/setting.h"

#include <float.h>
#include <math.h>

enum { MAX_TERMS = 8, SCRATCH_MARGIN = 7 };

/* What a learner works on. The indices of the rows that it is given are positions in `cells`. */
typedef struct {
    double *cells;
    void *state; /* the learner's own struct, of doubles only, since it is stored as such */
    double lambda;
    const double *parameters; /* in the descriptor's order */
    const kernels *kernels;
    table *table;
    pace *pace;
    double *scratch;           /* the descriptor's `scratch` doubles a feature, and SCRATCH_MARGIN more */
    bool touched;              /* the learner sets this when it writes the cells of the row's features */
    const row *ahead;          /* if given, a sparse row soon to come, whose cells the learner prefetches */
    const double *ahead_cells; /* the column that it is for. With one slot, that is this one. */
    const void *memo;          /* if given, what write_memo() noted when the row at hand was predicted */
    double *judged;       /* if given, auto leaves there the score that it is judged by: see auto/delay.h */
    double usual_target;  /* for a regressor: the mean of the recent targets */
    double spread;        /* and their standard deviation */
    size_t general_count; /* for a chooser: the row's features after so many are about one action alone */
} column;

/* How a column predicts: see scorer.h. A feature's first slots are its values for the terms. */
typedef struct {
    double bias;
    double divisor;
    term terms[MAX_TERMS];
} serving;

/* How one member of a learner that has several has done lately. */
typedef struct {
    const char *name;
    double loss;
    double error;
    bool serves;
} standing;

/* What a learner knows of a feature's past. */
typedef struct {
    double spread; /* of its values, by which its weight is multiplied to tell its effect */
    double count;  /* of its examples, or 0 if that is not known */
} feature_facts;

typedef struct learner {
    const char *name;
    const char *help;
    /* Logged rows name the revision that learned them, since only that one replays them to the same bits. So
     * a change to how they are learned raises the revision, from 0. */
    unsigned revision;
    const struct learner *regressor; /* or NULL */
    const struct learner *chooser;   /* or NULL */
    const setting
        *parameters; /* its own settings, which are scalars, and then one with no name. May be NULL. */
    size_t slots;
    size_t terms;
    summation order; /* SUM_IN_LANES if `learn` uses the kernels */
    size_t scratch;
    size_t members;
    size_t state_bytes;
    size_t bias_offset; /* in the state, of a double that adds to the score. With `shift`, it is unused. */
    size_t memo_bytes;  /* a whole number of floats */
    bool gives_probabilities; /* the score is a log-odds */
    bool limits_weights; /* one wild weight would silence it for good, so the model passes on a tamer one */
    bool fetches_ahead;  /* it has several slots, and uses `ahead`. With one, column_dot() does. */
    bool grows_trees;    /* beside its score columns: see forest/forest.h */

    /* Optional: refuses settings that cannot go together. */
    bool (*check)(double lambda, const double *parameters, fault *f);
    /* Optional: sets what in the state does not start at zero. */
    void (*start)(column *c);
    /* Learns that `x` has the label `y`, -1 or 1 for a classifier and from 0 to 1 for a chooser, and returns
     * the score that was served for it beforehand. */
    double (*learn)(column *c, const row *x, double y, double weight);
    /* The scorer must make of this the very score that `learn` would return. */
    serving (*serve)(const column *c);
    /* Optional: whether so many more examples might bring a pass over the whole column. */
    bool (*may_rescale)(const column *c, size_t examples);
    /* Optional: adds to the served weight of the feature that has these slots, or with NULL to the bias.
     * Without it, the first slot is all that needs to move. */
    void (*shift)(column *c, double *slots, double amount);
    /* Optional, for a learner that takes features at any scale. */
    feature_facts (*describe)(const double *slots);
    /* Needed if there are members. */
    standing (*rank)(const column *c, size_t member);
    /* Needed if there are memo bytes: notes what `learn` will want to know of this moment, should the label
     * of `x` come later. */
    void (*write_memo)(const column *c, const row *x, void *memo);

    /* For a learner whose numbers meant something else in format 1. The cells hold those, and are rewritten
     * in place. */
    size_t format_1_state_bytes;
    void (*upgrade)(column *c, const double *old_state);
} learner;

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

/* Every learner, then NULL. */
extern const learner *const learners[];

const learner *learner_find(span name);
/* NULL if the learner cannot do that task. */
const learner *learner_for_task(const learner *l, task_kind task);
void learners_pack_names(buffer *out, task_kind task);
/* As the descriptor's `shift`, for any learner. */
void learner_shift(const learner *l, column *c, double *slots, double amount);
size_t learner_parameter_count(const learner *l);
/* Its descriptor that has the most parameters. A regressor has all of its classifier's. */
const learner *learner_fullest(const learner *l);
/* NULL if the learner has none of that name. */
const setting *learner_parameter(const learner *l, span name);

/* For a learner that serves its first slot as it is. */
static inline serving serving_plain(double bias) {
    return (serving){.bias = bias, .divisor = 1, .terms = {{.factor = 1}}};
}

/* The scorer borrows from `served`. */
static inline scorer learner_scorer(const learner *l, const double *cells, const serving *served) {
    return (scorer){cells,         l->slots, SIZE_MAX,     l->order,
                    served->terms, l->terms, served->bias, served->divisor};
}

static inline double learner_score(const learner *l, const column *c, const row *x) {
    serving served = l->serve(c);
    scorer s = learner_scorer(l, c->cells, &served);
    return scorer_score(&s, x);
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

/* What is left of a fading sum. It ends at 0, and never lingers among the denormals. */
static inline double faded(double sum, double kept) {
    return fabs(sum) < 1e-250 ? 0 : sum * kept;
}

static inline double clamp(double value, double least, double most) {
    value = value < least ? least : value;
    return value > most ? most : value;
}

/* The nearest finite float32. */
static inline float narrowed(double value) {
    return (float)clamp(value, (double)-FLT_MAX, (double)FLT_MAX);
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
