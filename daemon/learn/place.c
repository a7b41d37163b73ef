/* Turns the indices of rows into positions in a table. */
#include "daemon/learn/table.h"

/* Copies the rows, pointed at room for their positions, and returns that room. */
static uint32_t *lay_out(row_set set, placement *p) {
    placement_recycle(p);
    row *rows = buffer_extend(&p->row_list, set.count * sizeof *rows);
    uint32_t *positions = buffer_extend(&p->positions, set.nonzeros * sizeof *positions);
    if (rows == NULL || positions == NULL)
        return NULL;
    size_t start = 0;
    for (size_t i = 0; i < set.count; i++) {
        rows[i] = (row){positions + start, set.rows[i].values, set.rows[i].count};
        start += rows[i].count;
    }
    p->rows = rows;
    return positions;
}

static void prefetch_buckets(const lookup *l, const row *x) {
    enum { CACHED_BITS = 15 };
    for (size_t i = 0; l->bucket_bits > CACHED_BITS && i < x->count; i++)
        __builtin_prefetch(&l->buckets[lookup_home(l, row_index(x, i))]);
}

/* False if the table is full before the row is done. */
static bool place_row(table *t, const row *x, uint32_t *positions) {
    if (t->capacity == 0)
        return false;
    for (size_t i = 0; i < x->count; i++) {
        uint32_t index = row_index(x, i);
        bucket *found = lookup_find(&t->lookup, index);
        if (found->key == 0) {
            if (t->lookup.count + 1 == t->capacity)
                return false;
            lookup_add(&t->lookup, found, index);
        }
        positions[i] = found->position;
    }
    return true;
}

/* Stops early if the table turns direct. */
static bool place_compact(table *t, row_set set, size_t most_bytes, placement *p, fault *f) {
    size_t count = t->lookup.count;
    size_t capacity = t->capacity;
    uint32_t *positions = lay_out(set, p);
    if (positions == NULL)
        return fail_memory(f);
    for (size_t i = 0; i < set.count && !t->direct;) {
        if (i + 1 < set.count)
            prefetch_buckets(&t->lookup, &set.rows[i + 1]);
        if (place_row(t, &set.rows[i], positions)) {
            positions += set.rows[i++].count;
        } else if (!table_grow_compact(t, set.width, most_bytes, f)) {
            table_shrink_compact(t, count, capacity);
            return false;
        }
    }
    t->width = set.width;
    return true;
}

bool table_place(table *t, row_set set, size_t room, placement *p, fault *f) {
    size_t most_bytes = table_bytes(t) + room;
    set.width = size_max(set.width, t->width);
    if (t->direct && !table_widen(t, set.width, most_bytes, f))
        return false;
    if (!t->direct && !place_compact(t, set, most_bytes, p, f))
        return false;
    if (t->direct)
        p->rows = set.rows;
    table_fit_watchers(t);
    return true;
}

uint32_t table_position(const table *t, uint32_t index) {
    if (t->direct)
        return (uint32_t)size_min(index, t->width);
    const bucket *found = lookup_find(&t->lookup, index);
    return found->key != 0 ? found->position : (uint32_t)t->lookup.count;
}

bool table_find(const table *t, row_set set, placement *p, fault *f) {
    p->rows = set.rows;
    if (t->direct && set.width <= t->width)
        return true;
    uint32_t *positions = lay_out(set, p);
    if (positions == NULL)
        return fail_memory(f);
    for (size_t i = 0; i < set.count; i++) {
        if (t->capacity == 0) /* nothing was ever placed, and there is not even a blank position */
            BUFFER_ITEMS(&p->row_list, row)[i].count = 0;
        for (size_t j = 0; j < p->rows[i].count; j++)
            *positions++ = table_position(t, row_index(&set.rows[i], j));
    }
    return true;
}

void placement_recycle(placement *p) {
    buffer_recycle(&p->row_list);
    buffer_recycle(&p->positions);
}

void placement_fini(placement *p) {
    buffer_fini(&p->row_list);
    buffer_fini(&p->positions);
}
