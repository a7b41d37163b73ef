/* Follows a model, and hands over what changed as records.
 *
 * A feed can also sweep: each cut then carries the next slice of the table beside the changes. The records
 * from the beginning of a sweep to its completion are the whole model as it stood at the completion. That is
 * how a large model is copied, and how its stored records are folded, without pausing the learning. */
#pragma once

#include "daemon/models/record.h"

typedef struct {
    model *model;
    bool with_history;
    changes changes;
    uint64_t revision; /* of the last description that was handed over */
    uint64_t examples; /* at the last cut */
    bool sweeping;
    bool
        owing; /* some changes were not marked, so the records are no whole model until the sweep completes */
    size_t cursor;
} feed;

typedef struct {
    buffer run;
    bool begins;
    bool completes;
} cut;

/* The feed must stay where it is until feed_detach(). */
void feed_attach(feed *fd, model *m, bool with_history);
/* Harmless on a zeroed or detached feed. */
void feed_detach(feed *fd);
void feed_start_sweep(feed *fd);
/* The next cut begins a sweep that is owed. */
void feed_want_all(feed *fd);
/* False when out of memory. Nothing is lost then: the next cut begins a sweep that is owed. */
bool feed_take(feed *fd, cut *out);

/* Whether it may take more than one cut to make the records a whole model. */
bool feed_owes_slices(const feed *fd);

/* Roughly how many doubles have changed. */
static inline size_t feed_backlog(const feed *fd) {
    return changes_count(&fd->changes) * table_stride(&fd->model->table);
}
