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
    bool incomplete; /* some changes were not marked, so the records are no whole model until the sweep
                        completes */
    size_t cursor;
} change_log;

typedef struct {
    buffer run;
    bool begins;
    bool completes;
} record_batch;

/* The feed must stay where it is until change_log_detach(). */
void change_log_attach(change_log *log, model *m, bool with_history);
/* Harmless on a zeroed or detached feed. */
void change_log_detach(change_log *log);
void change_log_start_sweep(change_log *log);
/* The next cut begins a sweep that is owed. */
void change_log_want_all(change_log *log);
/* False when out of memory. Nothing is lost then: the next cut begins a sweep that is owed. */
bool change_log_take(change_log *log, record_batch *out);

/* Whether it may take more than one cut to make the records a whole model. */
bool change_log_needs_slices(const change_log *log);

/* Roughly how many doubles have changed. */
static inline size_t change_log_backlog(const change_log *log) {
    return changes_count(&log->changes) * table_stride(&log->model->table);
}
