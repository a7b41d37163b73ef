/* Learned batches as the log holds them. docs/formats.md has the layout.
 *
 * They are kept batch by batch, and after their features were made, so that learning them again depends on
 * nothing but the learner. */
#pragma once

#include "daemon/models/records/row_codec.h"

/* What is logged beside a batch. */
typedef struct {
    const prediction *served; /* as for model_learn() */
    /* Optional: the position of each example's key. Its row and prediction are on disk already, and are not
     * written again. */
    const uint64_t *positions;
} logged_extras;

/* Roughly what logged_rows_write() would add. */
size_t logged_rows_bytes(const batch *b, logged_extras extras);
void logged_rows_write(const batch *b, logged_extras extras, pace *p, buffer *out);

/* Gives what put_row() wrote for the key at a position. */
typedef struct {
    bool (*find)(void *context, uint64_t position, span *bytes, fault *f);
    void *context;
} key_row_finder;

/* A batch that has been read back. Zero it, and reuse it. */
typedef struct {
    batch batch;
    const prediction *served; /* may be NULL */
    decoded_rows rows;
    buffer targets;
    key_row_finder keys; /* needed if any batch has positions */
} logged_batch;

/* Takes one batch off `rest`, and borrows from it. */
bool logged_rows_read(span *rest, logged_batch *out, fault *f);
void logged_batch_fini(logged_batch *b);
