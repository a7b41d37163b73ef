/* Collects one row's features and puts them in their one canonical form. */
#include "proto/features/features.h"

#include "proto/base/sort.h"
#include "proto/wire/limits.h"

#include <inttypes.h>

static void each_buffer(feature_maker *m, void (*act)(buffer *)) {
    buffer *all[] = {&m->indices,    &m->values,     &m->named_features, &m->named_ends, &m->names,
                     &m->entries,    &m->crossable,  &m->folded,         &m->words,      &m->path,
                     &m->held_texts, &m->held_bytes, &m->cells};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        act(all[i]);
}

void features_begin(feature_maker *m, const feature_settings *settings, bool named, size_t most_features) {
    each_buffer(m, buffer_clear);
    m->settings = settings;
    m->named = named;
    m->lists_cells = m->has_read_names = false;
    m->added = 0;
    m->most_added = most_features;
}

void features_begin_cells(feature_maker *m, const feature_settings *settings) {
    features_begin(m, settings, true, MAX_FEATURES);
    m->lists_cells = true;
}

bool features_list_cell(feature_maker *m, const named_field *field, field_cell cell, fault *f) {
    cell.field = field->hash;
    cell.name_start = m->names.size;
    cell.name_size = field->name.size;
    if (!buffer_append(&m->names, field->name.data, field->name.size))
        return fail_memory(f);
    return buffer_append(&m->cells, &cell, sizeof cell) || fail_memory(f);
}

void features_recycle(feature_maker *m) {
    each_buffer(m, buffer_recycle);
}

void features_fini(feature_maker *m) {
    each_buffer(m, buffer_fini);
}

bool check_index(uint64_t index, fault *f) {
    return index < INDEX_LIMIT ||
           fail(f, FAULT_TOO_LARGE, "index %" PRIu64 " is not below the limit of %d (2^28)", index,
                INDEX_LIMIT);
}

static bool keep_name(feature_maker *m, named_feature named, fault *f) {
    if (BUFFER_COUNT(&m->named_features, named_feature) == MAX_EXPLAINED_FEATURES)
        return fail(f, FAULT_TOO_LARGE, "the features to explain are over the limit of %d a message",
                    MAX_EXPLAINED_FEATURES);
    if (m->names.size > 4 * (size_t)MAX_MESSAGE_BYTES)
        return fail(f, FAULT_TOO_LARGE, "the names to explain are over the limit of %d bytes",
                    4 * MAX_MESSAGE_BYTES);
    return (buffer_append(&m->named_features, &named, sizeof named) && !m->names.failed) || fail_memory(f);
}

static inline bool add_entry(feature_maker *m, uint32_t index, double value, size_t name_start, fault *f) {
    if (!fits_float(value))
        return refuse(f, "the value %g is not a finite float32", value);
    if (++m->added > m->most_added)
        return fail(f, FAULT_TOO_LARGE, "the message makes more than the limit of %zu features",
                    m->most_added);
    float rounded = (float)value;
    if (rounded == 0 && !(m->named && m->settings->is_for_trees))
        return true;
    uint64_t entry = features_entry(index, rounded);
    if (rounded != 0 && !buffer_append(&m->entries, &entry, sizeof entry))
        return fail_memory(f);
    return !m->named ||
           keep_name(m, (named_feature){index, rounded, name_start, m->names.size - name_start}, f);
}

bool features_add(feature_maker *m, uint32_t index, double value, fault *f) {
    return add_entry(m, index, value, m->names.size, f);
}

bool features_add_named(feature_maker *m, uint32_t index, double value, size_t name_start, fault *f) {
    return add_entry(m, index, value, name_start, f);
}

bool features_add_word(feature_maker *m, uint64_t hash, size_t name_start, fault *f) {
    uint32_t first_word = (uint32_t)m->settings->is_for_trees << m->settings->bits;
    return add_entry(m, first_word + features_index(m, hash), 1, name_start, f);
}

bool features_add_hashed(feature_maker *m, uint64_t hash, double value, size_t name_start, fault *f) {
    return add_entry(m, features_index(m, hash), value, name_start, f);
}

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
static bool merge_entries(feature_maker *m, size_t *count, fault *f) {
    uint64_t *entries = BUFFER_ITEMS(&m->entries, uint64_t);
    size_t total = BUFFER_COUNT(&m->entries, uint64_t);
    if (!buffer_reserve(&m->indices, 4 * total) || !buffer_reserve(&m->values, 4 * total))
        return fail_memory(f);
    sort_keys(entries, total);
    uint32_t *indices = BUFFER_ITEMS(&m->indices, uint32_t) + BUFFER_COUNT(&m->indices, uint32_t);
    float *values = BUFFER_ITEMS(&m->values, float) + BUFFER_COUNT(&m->values, float);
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
    m->indices.size += kept * sizeof *indices;
    m->values.size += kept * sizeof *values;
    *count = kept;
    return true;
}

bool features_end_row(feature_maker *m, size_t *count, fault *f) {
    if (m->held_texts.size > 0 && !features_add_held_texts(m, f))
        return false;
    if (!features_add_crosses(m, f) || !merge_entries(m, count, f))
        return false;
    buffer_clear(&m->entries);
    size_t end = BUFFER_COUNT(&m->named_features, named_feature);
    return !m->named || buffer_append(&m->named_ends, &end, sizeof end) || fail_memory(f);
}
