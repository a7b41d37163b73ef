/* Giving a model's changes to the journal, and its restore points. These run between messages. */
#pragma once

#include "daemon/engine/call.h"

/* Submits the records of all that has changed in the model and its family, and gives their ticket to whoever
 * waits for them. */
bool recording_catch_up(call *c);
/* The same, and ends the model's log with a checkpoint. */
bool recording_checkpoint(call *c);
/* For a model that has just been loaded: whether crashes have kept its log or its records from being cut
 * down. More crashes could do so for ever, so the next change to an overdue model is stored as a checkpoint.
 * Its reply then waits for that, and for any checkpoint before it. */
bool recording_is_overdue(const entry *e);
/* Has the job's reply wait until the model is on disk as it is now. */
void recording_await(call *c);
/* Waits while the disk is far behind. Call it before a change. */
bool recording_keep_pace(call *c);
/* Waits for the records that are on their way to the disk, if that makes room for so many more bytes. */
bool recording_make_room(call *c, size_t bytes);

/* Saves the model and its shadows as they are now, in place of any point of that tag. A point is a
 * checkpoint, and holds no log. */
bool recording_save(call *c, span tag, int64_t now_s);
/* Deletes the point, and those that the shadows got with it. */
bool recording_unsave(call *c, point *p);
/* Deletes only the latter. */
bool recording_unsave_twins(call *c, const point *p);
/* Call this before a model learns. It saves an automatic point before the first change in each ten minutes,
 * and fails only if the pace declines. */
bool recording_save_by_age(call *c, int64_t now_s);
/* Builds the model of a restore point, in the job's loan. */
model *recording_restore(call *c, const point *p);
