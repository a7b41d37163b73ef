/* A small random sample of the rows that an open model has learned, for its young classes to rehearse.
 *
 * Whether an example joins, and which row it replaces, follows from its number alone. Since learning cannot
 * fail half way, the rows that a batch will add are copied beforehand, as arrivals. */
#pragma once

#include "daemon/table/table.h"

enum { SAMPLE_ROWS = 256 };

typedef struct {
    uint64_t example; /* how many the model had learned before it. It is not stored. */
    uint32_t slot;
    uint32_t target;
    row x;
    uint32_t room[]; /* for the indices, and then the values */
} sampled_row;

/* A zeroed one is empty. */
typedef struct {
    buffer rows; /* of sampled_row *, by slot */
    size_t bytes;
} sample;

/* Appends to `arrivals`, as sampled_row * in order, copies of the rows that will join. `first_example` is the
 * number of the first row. Sets by how much the sample will grow. */
bool sample_plan(sample *s, row_set rows, const uint32_t *targets, uint64_t first_example, buffer *arrivals,
                 size_t *growth_bytes, fault *f);
/* Takes over one arrival. They must come in their order. */
void sample_admit(sample *s, sampled_row *arrival);
/* Frees the sampled_row * of a list, and empties it. */
void sample_free_rows(buffer *rows);
/* Gives each row its class's destination, as class_edit has them, and lets those of removed classes go. */
void sample_move_classes(sample *s, const uint32_t *destinations, size_t count);
void sample_fini(sample *s);

/* Adds to a record the rows that joined from example number `since` on. */
void sample_write(const sample *s, uint64_t since, fields *record);
bool sample_apply(sample *s, const object *record, size_t classes, fault *f);

static inline size_t sample_count(const sample *s) {
    return BUFFER_COUNT(&s->rows, sampled_row *);
}

static inline const sampled_row *sample_at(const sample *s, size_t slot) {
    return BUFFER_ITEMS(&s->rows, sampled_row *)[slot];
}
