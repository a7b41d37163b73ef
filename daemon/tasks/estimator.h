/* The part of a model that learns and predicts: a learner's score columns, and the task that gives them a
 * meaning. */
#pragma once

#include "daemon/learn/forest/forest.h"
#include "daemon/learn/learner.h"
#include "daemon/tasks/live_settings.h"
#include "proto/examples/classes.h"

typedef struct task task;

/* What size_limit.c knows of how many features hold a number. Zero it to say that it knows nothing. */
typedef struct {
    size_t count;
    bool is_bound; /* there are no more than `count` */
    bool is_exact;
} feature_count;

typedef struct {
    const task *task;
    void *task_state;

    /* From the model's settings. An open model's task adds to the classes. */
    const learner *learner;
    double lambda;
    const double *parameters;
    classes *classes;
    live_settings *live;
    uint64_t window;
    double interval;
    uint64_t seed;
    unsigned bits;

    table table;
    feature_count features;
    forest *forest; /* NULL unless the learner grows trees */
    buffer states;  /* the learner's, one for each column */
    /* Columns that the message at hand has added, and that no example has reached yet. Nothing is served from
     * them. */
    size_t unused_columns;
    uint64_t examples; /* these two rise at the end of a message */
    uint64_t mistakes;
    double heaviest_weight; /* that has been learned, by a learner that limits weights; at least 1 */
} estimator;

bool estimator_add_column(estimator *e, resources r, fault *f);
void estimator_drop_columns(estimator *e, size_t kept);

/* What the learner itself serves for a column, which the task may then change. */
serving estimator_serve(const estimator *e, size_t index);
/* The scorer borrows from `served`, which this fills. */
scorer estimator_scorer(const estimator *e, size_t index, serving *served);
/* These two also hold in the middle of a message. The row's indices are positions. */
double estimator_score(const estimator *e, const scorer *s, const row *x);
double estimator_weight(const estimator *e, size_t column_index, uint32_t feature_index);

/* Adds `standings` if the learner has members, whose errors are in `unit`s, and `forest` if it has trees. */
void estimator_report_learner(const estimator *e, double unit, fields *out);

/* Roughly the work of learning so many examples and features in each of `columns`. */
size_t estimator_work(const estimator *e, size_t examples, size_t nonzeros, size_t columns);

static inline size_t estimator_columns(const estimator *e) {
    return table_columns(&e->table);
}

/* NULL for a linear model. */
static inline const tree_ensemble *estimator_trees(const estimator *e) {
    return e->forest ? forest_served(e->forest) : NULL;
}

static inline size_t estimator_served_columns(const estimator *e) {
    return estimator_columns(e) - e->unused_columns;
}

/* Points `c` at another of the columns. */
static inline void estimator_select(const estimator *e, size_t index, column *c) {
    c->cells = (double *)table_cell(&e->table, index, 0);
    c->state = e->states.data + index * e->learner->state_bytes;
}

/* Ready for estimator_select(). Only learning, which has the estimator to itself, writes through it. */
static inline column estimator_column(const estimator *e) {
    return (column){.lambda = e->lambda,
                    .parameters = e->parameters,
                    .kernels = kernels_best(),
                    .table = (table *)&e->table};
}
