/* Steps of learning that every task takes. */
#pragma once

#include "daemon/table/forgetting.h"
#include "daemon/tasks/estimator.h"
#include "daemon/tasks/workspace.h"

enum { LINE_DOUBLES = 8, WEIGHT_GROWTH = 10 };

/* The last preparations for a batch, whose rows and any others are in `set`. It gives them positions, and
 * takes the memory for any trees and judgements, and for the learner's scratch in `c`. */
bool steps_make_room(estimator *e, row_set set, size_t examples, workspace *w, column *c, fault *f);
/* Call it once the batch has been learned. */
void steps_finish(estimator *e, size_t examples, uint64_t mistakes, workspace *w);

static inline void spend_on_row(const estimator *e, const column *c, const row *x) {
    pace_spend(c->pace, (x->count + 1) * e->learner->slots);
}

static inline void mark_if_touched(column *c, const row *x) {
    if (table_has_limit(c->table))
        forgetting_note_row(c->table, x);
    else if (c->touched)
        table_mark(c->table, x);
    c->touched = false;
}

/* Call it after each example, so that what goes does not depend on where batches end. */
static inline void forget_if_due(estimator *e, const column *c) {
    if (!forgetting_is_due(&e->table))
        return;
    forgetting_run(&e->table, c->pace);
    e->features = (feature_count){0};
}

/* One wild weight counts for little. Each raises the limit for good, so large weights that are meant soon
 * count in full, however seldom they come. */
static inline double weight_to_learn(estimator *e, double given) {
    if (given <= e->heaviest_weight || !e->learner->limits_weights)
        return given;
    e->heaviest_weight = fmin(given, WEIGHT_GROWTH * e->heaviest_weight);
    return e->heaviest_weight;
}
