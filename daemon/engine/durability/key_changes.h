/* Turns the changes to a model's waiting keys into records for the journal. */
#pragma once

#include "daemon/engine/catalog/call.h"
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
