/* Which positions of a table have changed since someone last asked. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/scoring/row.h"

typedef struct changes {
    struct changes *next; /* the table's list of watchers */
    buffer bits;          /* one for each position */
    buffer blocks;        /* a byte for each 4,096 positions, set if any of their bits is */
    size_t count;         /* of set bits */
    size_t marks;         /* counting repeats */
    size_t most_marks;    /* past this many, writing the whole table is cheaper than marking */
    bool everything;
} changes;

/* Makes room for marks below `positions`. Without the memory for that, everything counts as changed. */
void changes_fit(changes *c, size_t positions, size_t most_marks);
void changes_mark(changes *c, const row *positions);
/* Forgets the changes. Unless `positions` is NULL, first appends the marked ones to it, as rising uint32_t.
 */
void changes_take(changes *c, buffer *positions);
void changes_fini(changes *c);
