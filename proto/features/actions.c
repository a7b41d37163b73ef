/* Making the rows of a context and of an action, and their names. */
#include "proto/features/features.h"

#include "proto/base/hash.h"

static named_feature *named_at(const feature_maker *m, size_t i) {
    return &BUFFER_ITEMS(&m->named_features, named_feature)[i];
}

static size_t named_count(const feature_maker *m) {
    return BUFFER_COUNT(&m->named_features, named_feature);
}

/* Where the named features of the row at hand begin. */
static size_t first_named(const feature_maker *m) {
    size_t rows = BUFFER_COUNT(&m->named_ends, size_t);
    return rows > 0 ? BUFFER_ITEMS(&m->named_ends, size_t)[rows - 1] : 0;
}

/* A feature that came as an index gets its digits for a name. */
static void rename_feature(feature_maker *m, named_feature *named, const char *prefix) {
    size_t start = m->names.size;
    buffer_printf(&m->names, "%s", prefix);
    if (named->name_size == 0)
        buffer_printf(&m->names, "%u", named->index);
    else if (buffer_reserve(&m->names, named->name_size)) /* so that the old name stays where it is */
        buffer_append(&m->names, m->names.data + named->name_start, named->name_size);
    named->name_start = start;
    named->name_size = m->names.size - start;
}

static bool move_to_band(feature_maker *m, band which, const char *prefix, fault *f) {
    if (m->held_texts.size > 0 && !features_add_held_texts(m, f))
        return false;
    if (!features_add_crosses(m, f))
        return false;
    unsigned bits = m->settings->bits;
    uint64_t *entries = BUFFER_ITEMS(&m->entries, uint64_t);
    for (size_t i = 0; i < BUFFER_COUNT(&m->entries, uint64_t); i++)
        entries[i] = (uint64_t)band_index(which, bits, entries[i] >> 32) << 32 | (uint32_t)entries[i];
    for (size_t i = first_named(m); i < named_count(m); i++) {
        rename_feature(m, named_at(m, i), prefix);
        named_at(m, i)->index = band_index(which, bits, named_at(m, i)->index);
    }
    return !m->names.failed || fail_memory(f);
}

bool features_end_context(feature_maker *m, size_t *count, fault *f) {
    return move_to_band(m, BAND_CONTEXT, "", f) && features_end_row(m, count, f);
}

uint64_t features_hash_id(span id) {
    return hash_after(SEED_ACTION, id);
}

bool features_end_action(feature_maker *m, span id, size_t *count, fault *f) {
    if (!move_to_band(m, BAND_ACTION, "action.", f))
        return false;
    size_t name_start = m->names.size;
    if (m->named)
        buffer_printf(&m->names, "action=%.*s", (int)id.size, id.data);
    uint32_t index = band_index(BAND_ID, m->settings->bits, features_hash_id(id));
    return features_add_named(m, index, 1, name_start, f) && features_end_row(m, count, f);
}

bool features_name_crosses(feature_maker *m, fault *f) {
    size_t context_end = BUFFER_ITEMS(&m->named_ends, size_t)[0];
    size_t action_end = named_count(m);
    for (size_t k = context_end; k < action_end; k++) {
        for (size_t i = 0; i < context_end; i++) {
            named_feature own = *named_at(m, i);
            named_feature other = *named_at(m, k);
            size_t name_start = features_name_product(m, (name_place){own.name_start, own.name_size},
                                                      (name_place){other.name_start, other.name_size});
            if (!features_add_named(m, band_cross(own.index, other.index, m->settings->bits), 1, name_start,
                                    f))
                return false;
        }
    }
    return true;
}
