/* How every task drives its predictor. A prediction begins with scoring_run(), and learning has these steps:
 *
 *     training_complete() fills the gaps of the rows, for a task whose algorithms know usual values
 *     training_admit()    may refuse the batch, and changes no number
 *     training_begin()    takes the memory, after which nothing can fail
 *     for each example:   the predictor's learn(), and then training_end_example(), which may pause
 *     training_finish() */
#pragma once

#include "daemon/tasks/task.h"

enum { WEIGHT_GROWTH = 10 };

/* Gives the rows as they are to be learned, which lie in the workspace. */
bool training_complete(const estimator *e, const batch *b, workspace *w, row_set *rows, fault *f);
/* The model will have so many `outputs`. `more_work` is the task's own, beside learning the rows. */
bool training_admit(estimator *e, row_set rows, size_t outputs, size_t more_work, workspace *w, fault *f);
/* Leaves the positions of `rows` in the workspace. The first so many of them are the batch's `examples`. */
bool training_begin(estimator *e, row_set rows, size_t examples, workspace *w, training *t, fault *f);
void training_finish(estimator *e, size_t examples, uint64_t mistakes, workspace *w);

/* Features are forgotten here, so that what goes does not depend on where batches end. */
static inline void training_end_example(estimator *e, const training *t) {
    table *cells = &e->predictor.table;
    if (forgetting_is_due(cells)) {
        forgetting_run(cells, t->pace);
        e->features = (feature_count){0};
    }
    pace_spend(t->pace, (t->positions->count + 1) * (cells->cell_bytes / CELL_BYTES_PER_WORK + 1));
}

/* One wild weight counts for little. Each raises the limit for good, so large weights that are meant soon
 * count in full, however seldom they come. */
static inline double weight_to_learn(estimator *e, double given) {
    if (given <= e->heaviest_weight || !e->predictor.algorithm->limits_weights)
        return given;
    e->heaviest_weight = fmin(given, WEIGHT_GROWTH * e->heaviest_weight);
    return e->heaviest_weight;
}

/* The most that each part of a reply takes as msgpack, beside any label or name in it. */
enum { NUMBER_BYTES = 9, ROW_BYTES = 12 };

/* Leaves each row's scores in the workspace, with the rows' positions. With `ranks`, the work that it
 * announces has room for sorting the scores. */
bool scoring_run(const estimator *e, const batch *b, bool ranks, workspace *w, fault *f);
