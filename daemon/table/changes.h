/* Which positions of a table have changed since someone last asked. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/features/row.h"

typedef struct changes {
    struct changes *next; /* the table's list of watchers */
    buffer list;          /* of uint32_t */
    size_t sifted;        /* so many at its start have no repeats */
    buffer listed;        /* of uint64_t: a bit for each position, which is set while it is among those */
    size_t marks;         /* counting repeats */
    size_t most_marks;    /* past this many, writing the whole table is cheaper than marking */
    size_t positions;     /* nor is a list of most of the table worth keeping */
    bool keeps_marking;   /* sets those two limits aside */
    bool everything;
} changes;

/* Makes room for marks below `positions`. Without the memory for that, everything counts as changed. */
void changes_fit(changes *c, size_t positions, size_t most_marks);
void changes_mark(changes *c, const row *positions);
/* Takes the repeats out of the list, so that its count is true. */
void changes_sift(changes *c);
/* Forgets the changes. Unless `positions` is NULL, first appends the marked ones to it, as uint32_t in no
 * order. */
void changes_take(changes *c, buffer *positions);
void changes_fini(changes *c);

static inline size_t changes_count(const changes *c) {
    return BUFFER_COUNT(&c->list, uint32_t);
}
