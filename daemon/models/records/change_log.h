/* Follows a model, and hands over what has changed in whichever of two forms is cheaper.
 *
 * A checkpoint has the present values of all that changed since the checkpoint before. A log record has the
 * rows that were learned since the last record of either kind. Where a feature has many numbers, the rows are
 * far smaller. The log then grows until it outweighs the checkpoint that would replace it.
 *
 * Stored one after another, checkpoints too would grow for ever. So the change log can also sweep: each
 * checkpoint then carries the next slice of the table beside the changes. The records from the beginning of a
 * sweep to its completion are the whole model as it stood at the completion, and all earlier ones can go.
 *
 * Where the changes were too many to mark, the next checkpoint is a whole sweep by itself. So after any
 * checkpoint, the records make the model as it is. Take records only between messages. */
#pragma once

#include "daemon/models/records/record.h"

typedef struct change_log {
    model *model;
    changes changes;
    uint64_t edits; /* these two are as at the last checkpoint */
    uint64_t examples;
    bool sweeping;
    size_t cursor; /* the first position that the sweep has yet to write */

    buffer rows;             /* learned since the last record */
    bool needs_checkpoint;   /* `rows` lacks some of what has changed */
    size_t logged_bytes;     /* since the last checkpoint */
    uint64_t logged_edits;   /* as at the last record */
    uint64_t logged_version; /* these two are as at the last log record */
    uint32_t logged_serial;
} change_log;

typedef struct {
    buffer run;
    bool begins; /* a sweep */
    bool completes;
} checkpoint;

/* The log must stay where it is until change_log_detach(). */
void change_log_attach(change_log *log, model *m);
/* Harmless on a zeroed or detached log. */
void change_log_detach(change_log *log);
void change_log_start_sweep(change_log *log);
/* The next checkpoint will be the whole model. Log records may still come before it. */
void change_log_make_checkpoint_whole(change_log *log);
/* The very next record will be a checkpoint: with the second, one of the whole model. */
void change_log_demand_checkpoint(change_log *log);
void change_log_demand_whole_checkpoint(change_log *log);
/* For model_learn(). It keeps the rows, unless a checkpoint would be the cheaper record. */
void change_log_note_batch(change_log *log, const batch *b, logged_extras extras, pace *p);
/* Call it after replay_log_record(), with the record's size. Demand a checkpoint before, so no rows are kept.
 */
void change_log_end_replay(change_log *log, size_t bytes);

/* Roughly the size of the next checkpoint, of the next log record, and of a checkpoint of everything. */
size_t change_log_checkpoint_bytes(const change_log *log);
size_t change_log_record_bytes(const change_log *log);
size_t change_log_whole_bytes(const change_log *log);
/* Whether the next record can be a log record, and would be much the cheaper as one. */
bool change_log_prefers_rows(const change_log *log);
/* Whether the log, with its next record, has grown so large that a checkpoint should replace it. */
bool change_log_is_full(const change_log *log);

/* Both are false when out of memory. Nothing is lost then, since the next record is the whole model. The
 * first leaves `run` empty if the log has all there is to say, as after a keyed prediction. */
bool change_log_take_rows(change_log *log, buffer *run);
bool change_log_take_checkpoint(change_log *log, pace *p, checkpoint *out);
