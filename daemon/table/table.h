/* A model's memory for each feature: a cell of `cell_bytes` in each column, zero until it is written. What a
 * cell holds, and what a column stands for, is the predictor's business.
 *
 * A feature lives at a position. While few of the possible indices are in use the table is compact, and a
 * lookup gives the position. Once enough are, it is direct: the position is the index, and rows are used as
 * they arrive. Predictors see only positions, so no result depends on the form.
 *
 * A table takes memory from its resources before it grows. A call that fails changes no number. A change of
 * form builds the new table beside the old one, which can be read at each pause of the pace. */
#pragma once

#include "daemon/base/budget.h"
#include "daemon/table/changes.h"
#include "daemon/table/lookup.h"
#include "proto/wire/pack.h"

enum { CELL_BYTES_PER_WORK = 8 };

/* How often each feature has come lately, in a table that has a limit. forgetting.c says how it is used. */
typedef struct {
    size_t most_features; /* 0 for no limit, and then the rest is empty. With one, the table stays compact. */
    pages uses;           /* a float for each position, which is above 0 while the feature is in use */
    size_t features;      /* that are in use */
    uint64_t forgotten;   /* by this process */
} usage;

typedef struct {
    size_t cell_bytes;
    buffer columns;  /* of pages */
    size_t capacity; /* in positions; the first unused one is always there, and zero */
    size_t width;    /* above every index that was placed */
    bool direct;
    bool learning;  /* set once it is past loading: it may stay direct for speed */
    size_t counted; /* when direct: the features in use at the last count, or all that table_speed_up saw */
    lookup lookup;
    size_t tidied_count; /* of the lookup, when table_tidy() last looked for blank features */
    usage usage;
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
bool table_add_column(table *t, resources r, fault *f);
void table_drop_columns(table *t, size_t kept);
/* Keeps only the columns that `kept` lists, in that order. `room` has space for as many pages. */
void table_pick_columns(table *t, const uint32_t *kept, size_t count, pages *room);
/* Gives back the room of blank features, once there are many. It moves positions. False only if the pace
 * declines. */
bool table_tidy(table *t, resources r, fault *f);
/* Sets or lifts the limit. Where there was none, every feature starts with one use. */
bool table_set_limit(table *t, size_t most_features, resources r, fault *f);

/* Gives every feature of the rows a position, for learning. */
bool table_place(table *t, row_set rows, resources r, placement *p, fault *f);
/* For reading: a feature that the table lacks gets a position that holds zeros. A table that has never held a
 * feature has no such position, and gives empty rows. */
bool table_find(const table *t, row_set rows, placement *p, fault *f);
/* The same for one index, in a table whose capacity is not 0. */
static inline uint32_t table_position(const table *t, uint32_t index) {
    if (t->direct)
        return (uint32_t)size_min(index, t->width);
    const bucket *found = lookup_find(&t->lookup, index);
    return bucket_is_free(found) ? (uint32_t)t->lookup.count : found->value;
}
/* Brings these features into the cache together, which is much quicker than as they are needed. */
void table_prefetch(const table *t, const uint32_t *indices, size_t count);
/* Whether the feature has any number but 0, and how many features have. Neither depends on the form. */
bool table_holds(const table *t, uint32_t index);
size_t table_count_features(const table *t, pace *p);
/* The same count, but from a sample if the table is very large; and the work that it takes. */
size_t table_estimate_features(const table *t, pace *p);
size_t table_estimating_work(const table *t);
void placement_recycle(placement *p);
void placement_fini(placement *p);

/* Appends as uint32_t the positions from `start` and below `end` that hold anything but zeros. */
void table_list(const table *t, size_t start, size_t end, buffer *positions);
/* Appends all such positions, in the order of their indices. */
void table_list_by_index(const table *t, buffer *positions);

/* Adds `indices`, `cells` and any `uses` of the features at these positions to a record, and takes them from
 * one. */
void table_write(const table *t, const uint32_t *positions, size_t count, fields *record);
bool table_read(table *t, const object *record, resources r, placement *p, fault *f);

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

static inline void *table_cell(const table *t, size_t column, size_t position) {
    return (char *)BUFFER_ITEMS(&t->columns, pages)[column].cells + position * t->cell_bytes;
}

static inline float *table_uses(const table *t) {
    return t->usage.uses.cells;
}

static inline bool table_has_limit(const table *t) {
    return t->usage.most_features > 0;
}

static inline size_t table_feature_bytes(const table *t) {
    return t->cell_bytes * table_columns(t);
}

/* Of reading or writing all of one feature. */
static inline size_t table_feature_work(const table *t) {
    return table_feature_bytes(t) / CELL_BYTES_PER_WORK;
}

static inline size_t table_used(const table *t) {
    return t->direct ? t->width : t->lookup.count;
}

/* A pass over all positions, each of which takes so much `work`. It pauses between them. */
#define TABLE_EACH(position, t, work, pace)                                                                  \
    for (uint32_t position = 0; (position) < table_used(t); pace_spend(pace, work), (position)++)

/* Roughly the work of going through all the features in the order of their indices. */
static inline size_t table_listing_work(const table *t) {
    enum { SORTING_WORK = 64 };
    return table_used(t) * (2 * table_feature_work(t) + (t->direct ? 0 : SORTING_WORK));
}

static inline uint32_t table_index(const table *t, uint32_t position) {
    return t->direct ? position : t->lookup.indices[position];
}

/* For the files of this folder. */
bool table_is_blank(const table *t, size_t position);
/* Builds the table anew, in either form, without its blank features. */
bool table_rebuild(table *t, size_t capacity, bool direct, size_t most_features, resources r, fault *f);
size_t power_of_two_above(size_t count);
bool table_widen(table *t, size_t width, resources r, fault *f);
bool table_grow_compact(table *t, size_t width, resources r, fault *f);
/* For a table that goes on learning: turns it direct early, if there is plenty of memory to spare. False only
 * if the pace declines. */
bool table_speed_up(table *t, resources r, fault *f);
void table_shrink_compact(table *t, size_t count, size_t capacity);
void table_fit_watchers(const table *t);

/* Counts a use of each feature of a row that has been learned, and marks them. */
void forgetting_note_row(table *t, const row *positions);
/* Blanks the least used features. Positions stay as they are, and it cannot fail. */
void forgetting_run(table *t, pace *p);
/* Roughly the work that so many more features may bring. */
size_t forgetting_work(const table *t, size_t added);

static inline bool forgetting_is_due(const table *t) {
    return t->usage.features > t->usage.most_features;
}
