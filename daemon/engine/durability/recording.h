/* Writes a model's changes to the journal. These functions run between messages. */
#pragma once

#include "daemon/engine/catalog/call.h"

/* Submits the records of all that has changed in the model and its shadow group, and gives their commit's
 * number to whoever waits for them. While the disk is full it does nothing, since only deletions are then
 * acknowledged.
 */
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
/* Makes the ledger's live records the whole model as it is now, with no log, as a restore point needs them.
 */
bool recording_end_log(call *c);
