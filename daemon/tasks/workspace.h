/* What one thread needs to learn and predict: the resources of the work at hand, and memory that it reuses. A
 * zeroed workspace is ready, and has no limits. */
#pragma once

#include "daemon/table/table.h"
#include "proto/examples/batch.h"

typedef struct {
    resources resources;
    size_t most_model_bytes; /* see size_limit.c; 0 for no limit */
    bool is_replaying;       /* a log, with no limit to tell it how much memory there is to spare */

    placement placement;
    buffer targets;
    buffer scores;
    buffer scratch;
    buffer rows;
    buffer arrivals;

    /* For keyed predictions and their labels. */
    batch labelled; /* remembered rows with their labels */
    buffer served;  /* a prediction for each of those */
    buffer outcomes;
    buffer key_name;
    buffer memo;
} workspace;

/* Gives back what a large message took. */
void workspace_recycle(workspace *w);
void workspace_fini(workspace *w);

static inline row_set batch_rows(const batch *b) {
    return (row_set){b->rows, b->count, b->nonzeros, b->width};
}
