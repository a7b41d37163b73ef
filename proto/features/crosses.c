/* The products of the features of two named fields. */
#include "proto/features/features.h"

#include "proto/base/hash.h"

size_t features_name_product(feature_maker *m, name_place a, name_place b) {
    static const char times[] = " * ";
    size_t name_start = m->names.size;
    /* With the room reserved, the names being copied stay where they are. */
    if (m->named && buffer_reserve(&m->names, a.size + strlen(times) + b.size)) {
        buffer_append(&m->names, m->names.data + a.start, a.size);
        buffer_append(&m->names, times, strlen(times));
        buffer_append(&m->names, m->names.data + b.start, b.size);
    }
    return name_start;
}

static bool add_cross(feature_maker *m, const crossable *a, const crossable *b, fault *f) {
    size_t name_start = features_name_product(m, (name_place){a->name_start, a->name_size},
                                              (name_place){b->name_start, b->name_size});
    return features_add_hashed(m, hash_cross(a->hash, b->hash), a->value * b->value, name_start, f) ||
           fail_at(f, "crosses: ");
}

static int compare_fields(const void *a, const void *b) {
    uint64_t x = ((const crossable *)a)->field;
    uint64_t y = ((const crossable *)b)->field;
    return (x > y) - (x < y);
}

/* The first of the sorted features that is not of an earlier field. */
static const crossable *find_field(const crossable *first, const crossable *end, uint64_t field) {
    while (first < end) {
        const crossable *middle = first + (end - first) / 2;
        if (middle->field < field)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

/* A field crossed with itself gives each pair of its features once. */
static bool cross_fields(feature_maker *m, cross fields, const crossable *all, const crossable *end,
                         fault *f) {
    const crossable *right = find_field(all, end, fields.right.hash);
    if (right == end || right->field != fields.right.hash)
        return true;
    for (const crossable *a = find_field(all, end, fields.left.hash); a < end && a->field == fields.left.hash;
         a++)
        for (const crossable *b = fields.left.hash == fields.right.hash ? a : right;
             b < end && b->field == fields.right.hash; b++)
            if (!add_cross(m, a, b, f))
                return false;
    return true;
}

/* A gap that has a feature of its own stays one, since the model has learned it without a cross. */
static bool fill_gap(feature_maker *m, crossed_field field) {
    const usual_number *known = usual_numbers_find(m->usual, features_index(m, field.hash));
    if (known == NULL || known->gap_index != NO_GAP_FEATURE)
        return true;
    BUFFER_EACH (crossable, c, &m->crossable)
        if (c->field == field.hash)
            return true;
    crossable filled = {field.hash, field.hash, (double)known->usual, m->names.size,
                        m->named ? field.name_size : 0};
    buffer_append(&m->names, m->settings->cross_names.data + field.name_start, filled.name_size);
    return buffer_append(&m->crossable, &filled, sizeof filled);
}

/* usual.h completes a row too late for its products, so the numbers in those are completed here. */
static bool complete_crossed_numbers(feature_maker *m) {
    BUFFER_EACH (crossable, c, &m->crossable) {
        const usual_number *known =
            c->hash == c->field ? usual_numbers_find(m->usual, features_index(m, c->hash)) : NULL;
        if (known != NULL)
            c->value = (double)believable(known, (float)c->value);
    }
    BUFFER_EACH (cross, pair, &m->settings->crosses)
        if (!fill_gap(m, pair->left) || !fill_gap(m, pair->right))
            return false;
    return true;
}

bool features_add_crosses(feature_maker *m, fault *f) {
    if (m->usual.count > 0 && !complete_crossed_numbers(m))
        return fail_memory(f);
    crossable *all = BUFFER_ITEMS(&m->crossable, crossable);
    size_t count = BUFFER_COUNT(&m->crossable, crossable);
    if (count == 0)
        return true;
    qsort(all, count, sizeof *all, compare_fields);
    const buffer *crosses = &m->settings->crosses;
    for (size_t i = 0; i < BUFFER_COUNT(crosses, cross); i++)
        if (!cross_fields(m, BUFFER_ITEMS(crosses, cross)[i], all, all + count, f))
            return false;
    buffer_clear(&m->crossable);
    return true;
}
