#include "proto/features/entries.h"

#include "proto/base/number.h"
#include "proto/base/sort.h"

static double entry_value(uint64_t entry) {
    float value = 0;
    memcpy(&value, &(uint32_t){(uint32_t)entry}, sizeof value);
    return (double)value;
}

/* Splits sorted entries into their indices and values. False if any repeats an index or is 0. */
static bool split_distinct(const uint64_t *entries, size_t count, uint32_t *indices, u32le *values) {
    uint32_t flaws = 0;
    for (size_t i = 0; i < count; i++) {
        indices[i] = (uint32_t)(entries[i] >> 32);
        values[i] = (uint32_t)entries[i];
        flaws += values[i] << 1 == 0;
    }
    for (size_t i = 1; i < count; i++)
        flaws += entries[i] >> 32 == entries[i - 1] >> 32;
    return flaws == 0;
}

/* The value is part of the sort key, so the order in which repeats arrived cannot change their sum. */
bool entries_merge(buffer *all, buffer *index_list, buffer *value_list, size_t *count, fault *f) {
    uint64_t *entries = BUFFER_ITEMS(all, uint64_t);
    size_t total = BUFFER_COUNT(all, uint64_t);
    if (!buffer_reserve(index_list, 4 * total) || !buffer_reserve(value_list, 4 * total))
        return fail_memory(f);
    sort_keys(entries, total);
    uint32_t *indices = BUFFER_ITEMS(index_list, uint32_t) + BUFFER_COUNT(index_list, uint32_t);
    float *values = BUFFER_ITEMS(value_list, float) + BUFFER_COUNT(value_list, float);
    size_t kept = split_distinct(entries, total, indices, (u32le *)values) ? total : 0;
    for (size_t i = kept; i < total;) {
        uint32_t index = (uint32_t)(entries[i] >> 32);
        double sum = 0;
        for (; i < total && entries[i] >> 32 == index; i++)
            sum += entry_value(entries[i]);
        if (!fits_float(sum))
            return refuse(f, "the repeats of index %u add up to %g, which is not a finite float32", index,
                          sum);
        indices[kept] = index;
        values[kept] = (float)sum;
        kept += (float)sum != 0;
    }
    index_list->size += kept * sizeof *indices;
    value_list->size += kept * sizeof *values;
    *count = kept;
    return true;
}
