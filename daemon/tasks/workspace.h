/* What one thread needs to learn and predict: the resources of the work at hand, and memory that it reuses. A
 * zeroed workspace is ready, and has no limits. */
#pragma once

#include "daemon/learn/predictor.h"
#include "daemon/tasks/usual_values.h"
#include "proto/examples/batch.h"
#include "proto/scoring/policy/crossing.h"

/* How a model did on one example, before it learned it. */
typedef struct {
    float weight;
    float error; /* 1 for a wrong class, or how far a number was off. NaN leaves the example out. */
    float brier; /* the squared error of its probabilities, from 0 to 1, if it gives any */
} judgement;

typedef struct {
    resources resources;
    size_t most_model_bytes; /* see size_limit.c; 0 for no limit */
    bool is_replaying;       /* a log, with no limit to tell it how much memory there is to spare */

    /* Optional: the task calls it once a batch can no longer be refused, before it learns any of it. */
    void (*on_accepted)(void *context);
    void *accepted_context;
    const uint64_t *key_positions; /* optional, for the log of the batch at hand: see logged_rows.h */
    bool lists_judgements;         /* of each batch that is learned, in `judgements` */

    const row *scored_rows; /* as they were last scored */
    completed_rows completed;
    usual_values next_usual; /* what the model will know once the batch at hand is accepted */
    bool has_next_usual;
    placement placement;
    buffer targets;
    buffer scores;
    buffer scratch;
    buffer rows;
    buffer arrivals;
    buffer judgements;
    crossed_rows crossed;

    /* For a second look at some of a batch's examples. */
    feature_maker second_maker;
    weight_view weights;

    buffer memo;
    buffer served; /* a prediction for each logged decision */
} workspace;

/* Gives back what a large message took. */
void workspace_recycle(workspace *w);
void workspace_fini(workspace *w);

static inline row_set batch_rows(const batch *b) {
    return (row_set){b->rows, b->count, b->nonzeros, b->width};
}
