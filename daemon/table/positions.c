/* Turns the indices of rows into positions in a table. */
#include "daemon/table/table.h"

/* Copies the rows with their indices end to end, and returns those, to be turned into positions. */
static uint32_t *lay_out(row_set set, placement *p) {
    placement_recycle(p);
    row *rows = buffer_extend(&p->row_list, set.count * sizeof *rows);
    uint32_t *positions = buffer_extend(&p->positions, set.nonzeros * sizeof *positions);
    if (rows == NULL || positions == NULL)
        return NULL;
    size_t start = 0;
    for (size_t i = 0; i < set.count; i++) {
        const row x = set.rows[i];
        rows[i] = (row){positions + start, x.values, x.count};
        for (size_t j = 0; j < x.count; j++)
            positions[start++] = row_index(&x, j);
    }
    p->rows = rows;
    return positions;
}

/* Turns indices into positions, and grows the table as it fills. Stops early if the table turns direct. */
static bool number_indices(table *t, uint32_t *indices, row_set set, resources r, fault *f) {
    enum { AT_ONCE = 1 << 16 };
    if (t->capacity == 0 && !table_grow_compact(t, set.width, r, f))
        return false;
    for (size_t done = 0; done < set.nonzeros && !t->direct;) {
        size_t wanted = size_min(set.nonzeros - done, AT_ONCE);
        size_t numbered = lookup_number(&t->lookup, indices + done, wanted, t->capacity - 1);
        done += numbered;
        pace_spend(r.pace, numbered * LOOKUP_WORK);
        if (numbered < wanted && !table_grow_compact(t, set.width, r, f))
            return false;
    }
    return true;
}

static bool place_compact(table *t, row_set set, resources r, placement *p, fault *f) {
    size_t count = t->lookup.count;
    size_t capacity = t->capacity;
    size_t width = t->width;
    uint32_t *positions = lay_out(set, p);
    if (positions == NULL)
        return fail_memory(f);
    if (number_indices(t, positions, set, r, f)) {
        t->width = set.width;
        if (table_speed_up(t, r, f))
            return true;
    }
    t->width = width;
    table_shrink_compact(t, count, capacity);
    return false;
}

bool table_place(table *t, row_set set, resources r, placement *p, fault *f) {
    set.width = size_max(set.width, t->width);
    if (t->direct && !table_widen(t, set.width, r, f))
        return false;
    if (!t->direct && !place_compact(t, set, r, p, f))
        return false;
    if (t->direct)
        p->rows = set.rows;
    table_fit_watchers(t);
    return true;
}

bool table_find(const table *t, row_set set, placement *p, fault *f) {
    p->rows = set.rows;
    if (t->direct && set.width <= t->width)
        return true;
    uint32_t *positions = lay_out(set, p);
    if (positions == NULL)
        return fail_memory(f);
    /* If nothing was ever placed, there is not even a blank position. */
    for (size_t i = 0; t->capacity == 0 && i < set.count; i++)
        BUFFER_ITEMS(&p->row_list, row)[i].count = 0;
    for (size_t i = 0; t->capacity > 0 && i < set.nonzeros; i++)
        positions[i] = table_position(t, positions[i]);
    return true;
}

void placement_recycle(placement *p) {
    BUFFERS_DO(buffer_recycle, &p->row_list, &p->positions);
}

void placement_fini(placement *p) {
    BUFFERS_DO(buffer_fini, &p->row_list, &p->positions);
}
