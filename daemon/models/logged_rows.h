/* Learned batches as the log holds them. docs/formats.md has the layout.
 *
 * They are kept batch by batch, and after their features were made, so that learning them again depends on
 * nothing but the learner. */
#pragma once

#include "daemon/tasks/task.h"

/* Roughly what logged_rows_write() would add. */
size_t logged_rows_bytes(const batch *b, const prediction *served);
/* `served` is as for model_learn(). */
void logged_rows_write(const batch *b, const prediction *served, pace *p, buffer *out);

/* A batch that has been read back. Zero it, and reuse it. */
typedef struct {
    batch batch;
    const prediction *served; /* may be NULL */
    buffer indices;
    buffer values;
    buffer scores;
    buffer predictions;
} logged_batch;

/* Takes one batch off `rest`, and borrows from it. */
bool logged_rows_read(span *rest, logged_batch *out, fault *f);
void logged_batch_fini(logged_batch *b);
