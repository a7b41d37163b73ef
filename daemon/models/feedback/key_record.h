/* Keys on disk. Each commit adds one record of what has changed, and the pages of the new keys' rows. Neither
 * is ever written again, and both are deleted from the front once their keys are gone. A start reads the
 * records alone. docs/formats.md has the layout. */
#pragma once

#include "daemon/models/feedback/feedback.h"

/* These two are false without memory. A name is as put_label() writes it. */
bool key_log_add(key_log *log, span name, int64_t time_ms);
bool key_log_note_state(key_log *log, const key_table *keys, uint64_t position);
/* The model's log now cites rows from a position on, which must stay on disk for as long as it does. */
void key_log_note_citing(key_log *log, uint64_t position);
/* Takes back what has been added since the copy was made. */
void key_log_undo(key_log *log, const key_log *copy);
/* Gives an empty span if there is no whole name. */
span key_log_take_name(span *rest);

/* What a commit must do for the keys, beside adding the record. */
typedef struct {
    uint64_t number;       /* of the record */
    uint64_t first_record; /* these two are the first that are still needed, or 0 if none are to be deleted */
    uint64_t first_row;
    uint64_t first_new_row; /* from which key_rows_copy_page() gives the pages to add */
} key_commit;

/* Whether a commit needs a record. With `ends_log`, the commit also deletes the model's log. */
bool key_record_is_due(const feedback *fb, bool ends_log);
/* Appends the record, and changes nothing until key_record_note_written() is called. */
key_commit key_record_write(const feedback *fb, bool ends_log, buffer *out);
void key_record_note_written(feedback *fb, const key_commit *written);

/* Give it the records in order, and then call the second. */
bool key_record_apply(feedback *fb, span record, unpacker *u, fault *f);
void key_record_end_loading(feedback *fb, const settings *s, bool has_log);
