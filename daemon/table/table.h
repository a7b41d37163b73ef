/* A model's numbers for each feature: `slots` doubles in each score column, zero until they are written.
 *
 * A feature lives at a position. While few of the possible indices are in use the table is compact, and a
 * lookup gives the position. Once enough are, it is direct: the position is the index, and rows are used as
 * they arrive. Learners see only positions, so no result depends on the form.
 *
 * A table takes memory from its resources before it grows. A call that fails changes no number. A change of
 * form builds the new table beside the old one, which can be read at each pause of the pace. */
#pragma once

#include "daemon/base/budget.h"
#include "daemon/table/changes.h"
#include "daemon/table/lookup.h"
#include "daemon/table/pages.h"
#include "proto/base/fault.h"

/* How far table_rescale() has got. It is all zeros at other times. */
typedef struct {
    const double *cells;
    size_t done;
} rescaling;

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
    rescaling rescaling;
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
bool table_add_column(table *t, resources r, fault *f);
void table_drop_columns(table *t, size_t kept);

/* Gives every feature of the rows a position, for learning. */
bool table_place(table *t, row_set rows, resources r, placement *p, fault *f);
/* For reading: a feature that the table lacks gets a position that holds zeros. */
bool table_find(const table *t, row_set rows, placement *p, fault *f);
/* The same for one index, in a table whose capacity is not 0. */
uint32_t table_position(const table *t, uint32_t index);
/* Whether the feature has any number but 0, and how many features have. Neither depends on the form. */
bool table_holds(const table *t, uint32_t index);
size_t table_count_features(const table *t, pace *p);
void placement_recycle(placement *p);
void placement_fini(placement *p);

/* Multiplies a column of one slot by `scale`. A product below `least` becomes 0. */
void table_rescale(table *t, double *cells, double scale, double least, pace *p);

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

/* Roughly the work of going through all the features in the order of their indices. */
static inline size_t table_listing_work(const table *t) {
    enum { SORTING_WORK = 64 };
    return table_used(t) * (2 * table_stride(t) + (t->direct ? 0 : SORTING_WORK));
}

static inline uint32_t table_index(const table *t, uint32_t position) {
    return t->direct ? position : t->lookup.indices[position];
}

/* For table.c and positions.c. */
bool table_widen(table *t, size_t width, resources r, fault *f);
bool table_grow_compact(table *t, size_t width, resources r, fault *f);
/* For a table that goes on learning: turns it direct early, if there is plenty of memory to spare. False only
 * if the pace declines. */
bool table_speed_up(table *t, resources r, fault *f);
void table_shrink_compact(table *t, size_t count, size_t capacity);
void table_fit_watchers(const table *t);
