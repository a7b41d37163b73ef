#include "proto/features/usual.h"

#include "proto/features/entries.h"
#include "proto/wire/limits.h"

#include <math.h>
#include <stdlib.h>

void usual_numbers_pack(usual_numbers all, fields *map) {
    if (all.count > 0)
        pack_bin(field(map, "numbers"), (span){(const char *)all.items, all.count * sizeof *all.items});
}

static bool is_sound(const usual_number *n) {
    return n->index < INDEX_LIMIT && (n->gap_index < INDEX_LIMIT || n->gap_index == NO_GAP_FEATURE) &&
           isfinite(n->usual) && isfinite(n->least) && isfinite(n->most);
}

bool usual_numbers_read(usual_numbers *all, const object *delta, fault *f) {
    const object *given = object_get(delta, "numbers");
    const void *items = NULL;
    *all = (usual_numbers){0};
    if (given == NULL)
        return true;
    if (!read_elements(given, "numbers", sizeof(usual_number), &items, &all->count, f))
        return false;
    all->items = items;
    for (size_t n = 0; n < all->count; n++)
        if (!is_sound(&all->items[n]) || (n > 0 && all->items[n].index <= all->items[n - 1].index))
            return refuse(f, "numbers is damaged");
    return true;
}

static int compare_with_number(const void *index, const void *number) {
    uint32_t wanted = *(const uint32_t *)index;
    uint32_t own = ((const usual_number *)number)->index;
    return (wanted > own) - (wanted < own);
}

const usual_number *usual_numbers_find(usual_numbers all, uint32_t index) {
    return all.count > 0 ? bsearch(&index, all.items, all.count, sizeof *all.items, compare_with_number)
                         : NULL;
}

/* Fills `found`, and says whether the row needs any change. */
static bool find_values(usual_numbers all, const row *x, bool is_prediction, float *found) {
    size_t named = row_number_count(x);
    bool is_incomplete = false;
    for (size_t n = 0; n < all.count; n++) {
        const usual_number *number = &all.items[n];
        size_t place = row_find(x, number->index, x->count == all.count ? n : SIZE_MAX);
        if (place < x->count)
            found[n] = (float)row_value(x, place);
        else
            found[n] = named > 0 && row_find(&(row){x->numbers + 1, NULL, named}, number->index, n) < named
                           ? 0
                           : NAN;
        if (isnan(found[n]))
            is_incomplete |= number->usual != 0 || number->gap_index != NO_GAP_FEATURE;
        else if (is_prediction)
            is_incomplete |= believable(number, found[n]) != found[n];
    }
    return is_incomplete;
}

/* Writes the features of the complete row, and returns how many. All but the gaps' own are in order. */
static size_t list_entries(usual_numbers all, const row *x, bool is_prediction, const float *found,
                           uint64_t *entries) {
    size_t count = 0;
    size_t i = 0;
    for (size_t n = 0; n < all.count; n++) {
        const usual_number *number = &all.items[n];
        for (; i < x->count && row_index(x, i) <= number->index; i++)
            if (row_index(x, i) != number->index)
                entries[count++] = features_entry(row_index(x, i), (float)row_value(x, i));
        float value = isnan(found[n]) ? number->usual
                      : is_prediction ? believable(number, found[n])
                                      : found[n];
        if (value != 0)
            entries[count++] = features_entry(number->index, value);
    }
    for (; i < x->count; i++)
        entries[count++] = features_entry(row_index(x, i), (float)row_value(x, i));
    for (size_t n = 0; n < all.count; n++)
        if (isnan(found[n]) && all.items[n].gap_index != NO_GAP_FEATURE)
            entries[count++] = features_entry(all.items[n].gap_index, 1);
    return count;
}

static bool make_complete(completed_rows *c, usual_numbers all, bool is_prediction, row *x) {
    uint64_t *entries = buffer_renew(&c->entries, (x->count + 2 * all.count) * sizeof *entries);
    size_t number = BUFFER_COUNT(&c->rows, row);
    if (entries == NULL || !buffer_append(&c->changed, &number, sizeof number))
        return false;
    c->entries.size =
        list_entries(all, x, is_prediction, BUFFER_ITEMS(&c->found, float), entries) * sizeof *entries;
    *x = (row){0};
    if (!entries_merge(&c->entries, &c->indices, &c->values, &x->count, &(fault){0}))
        return false;
    if (x->count > 0)
        c->width = size_max(c->width, (size_t)BUFFER_END(&c->indices, uint32_t)[-1] + 1);
    return true;
}

bool completed_rows_add(completed_rows *c, usual_numbers all, const row *x, bool is_prediction) {
    float *found = buffer_renew(&c->found, all.count * sizeof *found);
    row complete = *x;
    if (found == NULL ||
        (find_values(all, x, is_prediction, found) && !make_complete(c, all, is_prediction, &complete)))
        return false;
    c->nonzeros += complete.count;
    return buffer_append(&c->rows, &complete, sizeof complete);
}

const row *completed_rows_end(completed_rows *c) {
    size_t start = 0;
    BUFFER_EACH (size_t, number, &c->changed) {
        row *x = &BUFFER_ITEMS(&c->rows, row)[*number];
        x->indices = BUFFER_ITEMS(&c->indices, u32le) + start;
        x->values = BUFFER_ITEMS(&c->values, f32le) + start;
        start += x->count;
    }
    return BUFFER_ITEMS(&c->rows, row);
}

static void each_buffer(completed_rows *c, void (*act)(buffer *)) {
    BUFFERS_DO(act, &c->rows, &c->changed, &c->indices, &c->values, &c->entries, &c->found);
    c->nonzeros = c->width = 0;
}

void completed_rows_recycle(completed_rows *c) {
    each_buffer(c, buffer_recycle);
}

void completed_rows_fini(completed_rows *c) {
    each_buffer(c, buffer_fini);
}
