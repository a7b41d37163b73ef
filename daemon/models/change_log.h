/* Follows a model, and hands over what has changed as batches of records.
 *
 * Stored one after another, those batches would grow for ever. So the log can also sweep: each batch then
 * carries the next slice of the table beside the changes. The records from the beginning of a sweep to its
 * completion are the whole model as it stood at the completion, and all earlier ones can go.
 *
 * Where the changes were too many to mark, the next batch is a whole sweep by itself. So after any batch, the
 * records make the model as it is. Take a batch only between messages. */
#pragma once

#include "daemon/models/record.h"

typedef struct {
    model *model;
    changes changes;
    uint64_t revision; /* these two are as at the last batch */
    uint64_t examples;
    bool sweeping;
    size_t cursor; /* the first position that the sweep has yet to write */
} change_log;

typedef struct {
    buffer run;
    bool begins; /* a sweep */
    bool completes;
} record_batch;

/* The log must stay where it is until change_log_detach(). */
void change_log_attach(change_log *log, model *m);
/* Harmless on a zeroed or detached log. */
void change_log_detach(change_log *log);
void change_log_start_sweep(change_log *log);
/* Makes the next batch the whole model. */
void change_log_want_all(change_log *log);
/* Roughly the size of the next batch. */
size_t change_log_next_bytes(const change_log *log);
/* False when out of memory. Nothing is lost then, since the next batch is the whole model. */
bool change_log_take(change_log *log, pace *p, record_batch *out);

/* Roughly how many doubles have been marked as changed. */
static inline size_t change_log_backlog(const change_log *log) {
    return changes_count(&log->changes) * table_stride(&log->model->estimator.table);
}
