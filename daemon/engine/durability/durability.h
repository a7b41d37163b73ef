/* Getting a model to the store and back, for the thread that has it. Each file's opening says more. */
#pragma once

#include "daemon/engine/catalog/call.h"
#include "daemon/engine/catalog/catalog.h"
#include "daemon/models/feedback/key_record.h"

typedef struct {
    change_list changes; /* empty if nothing is new */
    key_commit commit;
} key_changes;

/* Copies what is new among the keys, and changes nothing. Follow it with one of the next two, unless it
 * fails. */
bool key_changes_prepare(call *c, bool ends_log, key_changes *out);
/* They must share a commit with the model's own record, so call it within a group of the journal's. */
void key_changes_submit(call *c, key_changes *prepared);
void key_changes_discard(key_changes *prepared);
/* Call it when a checkpoint of the model has been submitted. */
void key_changes_note_checkpoint(entry *e, bool in_background);

/* Submits the records of all that has changed in the model and its shadow group, and gives their commit's
 * number to whoever waits for them. While the disk is full it does nothing, since only deletions are then
 * acknowledged. */
bool recording_catch_up(call *c);
/* The same, and ends the model's log with a checkpoint. */
bool recording_checkpoint(call *c);
/* Whether a model that has just been loaded has too long a log, or too many records, because crashes kept
 * interrupting its checkpoints. To end that cycle, its next change is stored as a checkpoint, and the reply
 * waits for that and for any checkpoint before it. */
bool recording_is_overdue(const entry *e);
/* Has the job's reply wait until the model is on disk as it is now. */
void recording_await(call *c);
/* Waits while the disk is far behind. Call it before a change. */
bool recording_wait_for_disk(call *c);
/* Waits for the records that are on their way to the disk, if that makes room for so many more bytes. */
bool recording_make_room(call *c, size_t bytes);
/* Makes the ledger's live records the whole model as it is now, with no log, as a restore point needs. */
bool recording_end_log(call *c);

/* Whether a rollback could clear the alarm. It cannot clear one that only predictions have raised. */
bool alarm_is_from_learning(const entry *e, const model_alarm *a);
bool has_alarm_from_learning(const entry *e);
/* A point from before the earliest such alarm in a list of model_alarm, or NULL. */
const point *safe_point_before(const entry *e, const buffer *alarms);
/* The latest point that the model descends from, and which was saved while it had no such alarm. Or NULL. */
const point *safe_point_latest(const entry *e);

/* Saves the model and its shadows as they are now, in place of any point of that tag. It adds to `marks`
 * those that the model's state calls for. */
bool saving_save(call *c, span tag, int64_t now_s, uint64_t marks);
/* Deletes the point, and those that the shadows got with it. */
bool saving_delete(call *c, point *p);
/* Deletes only the shadows' points. */
bool saving_delete_shadow_points(call *c, const point *p);
/* Call this before a model learns. It saves an automatic point if one is due, and fails only if the pace
 * declines. `begins_load` says that the examples are a producer's first. */
bool saving_save_if_due(call *c, int64_t now_s, bool begins_load);
/* Builds the model of a restore point, in the job's temporary memory. */
model *saving_restore(call *c, const point *p);

/* Saves the model and its shadows under one of the BEFORE_ tags. */
bool undo_save(call *c, const char *tag);

/* Opens the store, and fills the catalog from it. The budget does not apply, since a daemon never refuses its
 * own state. `stream` may be NULL. */
store *recover(const char *folder, catalog *models, shared_state *shared, follower *stream, fault *f);
