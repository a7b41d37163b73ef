/* Ends a row, and puts its features in their one canonical form. */
#include "proto/features/features.h"

#include "proto/base/sort.h"

/* Most rows have the named numbers of the row before, in the same order, and share its list. */
static bool list_numbers(feature_maker *m) {
    if (span_equal(buffer_span(&m->number_keys), buffer_span(&m->last_number_keys))) {
        buffer_clear(&m->number_keys);
        return buffer_append(&m->numbers, &(uint32_t){SAME_NUMBERS}, sizeof(uint32_t));
    }
    uint64_t *keys = BUFFER_ITEMS(&m->number_keys, uint64_t);
    size_t total = BUFFER_COUNT(&m->number_keys, uint64_t);
    buffer_clear(&m->last_number_keys);
    if (!buffer_append(&m->last_number_keys, keys, m->number_keys.size) ||
        !buffer_reserve(&m->numbers, (total + 1) * sizeof(uint32_t)))
        return false;
    sort_keys(keys, total);
    uint32_t *list = BUFFER_END(&m->numbers, uint32_t);
    uint32_t count = 0;
    for (size_t i = 0; i < total; i++)
        if (i == 0 || keys[i] != keys[i - 1])
            list[++count] = (uint32_t)(keys[i] >> 32);
    list[0] = count;
    m->numbers.size += (count + 1) * sizeof *list;
    buffer_clear(&m->number_keys);
    return true;
}

bool features_end_row(feature_maker *m, size_t *count, fault *f) {
    if (m->held_texts.size > 0 && !features_add_held_texts(m, f))
        return false;
    if (!features_add_crosses(m, f) || !entries_merge(&m->entries, &m->indices, &m->values, count, f))
        return false;
    if (!list_numbers(m))
        return fail_memory(f);
    buffer_clear(&m->entries);
    size_t end = BUFFER_COUNT(&m->named_features, named_feature);
    return !m->named || buffer_append(&m->named_ends, &end, sizeof end) || fail_memory(f);
}
