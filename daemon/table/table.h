/* A model's numbers for each feature: `slots` doubles in each score column, zero until they are written.
 *
 * A feature lives at a position. While few of the possible indices are in use the table is compact, and a
 * lookup gives the position. Once enough are, it is direct: the position is the index, and rows are used as
 * they arrive. Learners see only positions, so no result depends on the form.
 *
 * `room` is always the number of bytes by which the table may grow. A call that fails changes no number. */
#pragma once

#include "daemon/table/changes.h"
#include "daemon/table/lookup.h"
#include "daemon/table/pages.h"
#include "proto/base/fault.h"

typedef struct {
    size_t slots;
    buffer columns;  /* of pages */
    size_t capacity; /* in positions; the first unused one is always there, and zero */
    size_t width;    /* above every index that was placed */
    bool direct;
    bool learning;  /* set once it is past loading: it may stay direct for speed */
    size_t counted; /* when direct: the features in use at the last count, or all that table_speed_up saw */
    lookup lookup;
    changes *watchers;
} table;

/* Rows with their indices turned into positions. Zero it, and reuse it. */
typedef struct {
    const row *rows;
    buffer row_list;
    buffer positions;
} placement;

typedef struct {
    const row *rows;
    size_t count;
    size_t nonzeros; /* the sum of the rows' counts */
    size_t width;
} row_set;

void table_fini(table *t);
size_t table_bytes(const table *t);
bool table_add_column(table *t, size_t room, fault *f);
void table_drop_columns(table *t, size_t kept);

/* Gives every feature of the rows a position, for learning. */
bool table_place(table *t, row_set rows, size_t room, placement *p, fault *f);
/* For a table that goes on learning: turns it direct early, if `room` has plenty to spare. That outdates
 * every position. */
void table_speed_up(table *t, size_t room);
/* For reading: a feature that the table lacks gets a position that holds zeros. */
bool table_find(const table *t, row_set rows, placement *p, fault *f);
/* The same for one index, in a table whose capacity is not 0. */
uint32_t table_position(const table *t, uint32_t index);
void placement_recycle(placement *p);
void placement_fini(placement *p);

/* Appends as uint32_t the positions from `start` and below `end` that hold anything but zeros. */
void table_list(const table *t, size_t start, size_t end, buffer *positions);
/* Appends all such positions, in the order of their indices. */
void table_list_by_index(const table *t, buffer *positions);

void table_watch(table *t, changes *c);
void table_unwatch(table *t, changes *c);
void table_mark_everything(const table *t);

static inline void table_mark(const table *t, const row *positions) {
    for (changes *c = t->watchers; c != NULL; c = c->next)
        changes_mark(c, positions);
}

static inline size_t table_columns(const table *t) {
    return BUFFER_COUNT(&t->columns, pages);
}

static inline double *table_cells(const table *t, size_t column) {
    return BUFFER_ITEMS(&t->columns, pages)[column].cells;
}

/* Doubles for each feature. */
static inline size_t table_stride(const table *t) {
    return t->slots * table_columns(t);
}

static inline size_t table_used(const table *t) {
    return t->direct ? t->width : t->lookup.count;
}

static inline uint32_t table_index(const table *t, uint32_t position) {
    return t->direct ? position : t->lookup.indices[position];
}

/* For table.c and place.c. */
bool table_widen(table *t, size_t width, size_t most_bytes, fault *f);
bool table_grow_compact(table *t, size_t width, size_t most_bytes, fault *f);
void table_shrink_compact(table *t, size_t count, size_t capacity);
void table_fit_watchers(const table *t);
