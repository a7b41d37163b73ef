/* Collects one row's features. */
#include "proto/features/features.h"

#include "proto/base/hash.h"

#include <inttypes.h>

/* Each field inside a map repeats the map's name, so a long one would make much work of a short message. */
enum { MAX_PATH_BYTES = 1024 };

static void each_buffer(feature_maker *m, void (*act)(buffer *)) {
    BUFFERS_DO(act, &m->indices, &m->values, &m->named_features, &m->named_ends, &m->names, &m->entries,
               &m->crossable, &m->folded, &m->words, &m->path, &m->held_texts, &m->held_bytes, &m->cells,
               &m->numbers, &m->number_keys, &m->last_number_keys);
}

void features_begin(feature_maker *m, const feature_settings *settings, bool named, size_t most_features) {
    each_buffer(m, buffer_clear);
    m->settings = settings;
    m->named = named;
    m->lists_cells = m->has_read_names = false;
    m->usual = (usual_numbers){0};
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
    if (rounded == 0 && !(m->named && (m->settings->keeps_words_apart || m->names.size > name_start)))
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
    return add_entry(m, features_word_index(m, hash), 1, name_start, f);
}

bool features_add_hashed(feature_maker *m, uint64_t hash, double value, size_t name_start, fault *f) {
    return add_entry(m, features_index(m, hash), value, name_start, f);
}

static bool is_crossed(const feature_settings *s, uint64_t field) {
    const cross *crosses = BUFFER_ITEMS(&s->crosses, cross);
    for (size_t i = 0; i < BUFFER_COUNT(&s->crosses, cross); i++)
        if (crosses[i].left.hash == field || crosses[i].right.hash == field)
            return true;
    return false;
}

/* Adds a named number or, where `category` is given, that category of the field. */
static bool add_named(feature_maker *m, const named_field *field, const span *category, double value,
                      fault *f) {
    uint64_t hash = category ? hash_after(field->hash, *category) : field->hash;
    crossable c = {field->hash, hash, value, m->names.size, 0};
    if (m->named) {
        field_cell cell = {.kind = category ? CELL_CATEGORY : CELL_NUMBER, features_index(m, hash), value};
        if (m->lists_cells)
            return features_list_cell(m, field, cell, f);
        buffer_append(&m->names, field->name.data, field->name.size);
        if (category != NULL && buffer_append(&m->names, "=", 1))
            buffer_append(&m->names, category->data, category->size);
    }
    if (!features_add_hashed(m, c.hash, value, c.name_start, f))
        return false;
    c.value = (double)(float)value;
    c.name_size = m->names.size - c.name_start;
    return !field->is_crossed || buffer_append(&m->crossable, &c, sizeof c) || fail_memory(f);
}

bool features_add_number(feature_maker *m, const named_field *field, double value, fault *f) {
    uint64_t key = features_entry(features_index(m, field->hash), 0);
    if (!m->lists_cells && !buffer_append(&m->number_keys, &key, sizeof key))
        return fail_memory(f);
    return add_named(m, field, NULL, value, f);
}

bool features_add_category(feature_maker *m, const named_field *field, span category, fault *f) {
    return add_named(m, field, &category, 1, f);
}

named_field features_field(const feature_maker *m, span folded_name) {
    uint64_t hash = hash_name(folded_name);
    return (named_field){folded_name, hash, is_crossed(m->settings, hash),
                         roles_find(&m->settings->roles, hash)};
}

bool features_extend_path(feature_maker *m, span name, fault *f) {
    if (name.size > MAX_PATH_BYTES)
        return fail(f, FAULT_TOO_LARGE, "the name of a map or a date is over the limit of %d bytes",
                    MAX_PATH_BYTES);
    return (buffer_append(&m->path, name.data, name.size) && buffer_append(&m->path, ".", 1)) ||
           fail_memory(f);
}
