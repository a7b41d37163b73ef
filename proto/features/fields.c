/* The features of `x`: integers, named numbers, categories, tags and nested maps. */
#include "proto/features/features.h"

#include "proto/base/hash.h"

#include <inttypes.h>

bool features_name_field(const feature_maker *m, span name, buffer *folded, named_field *field, fault *f) {
    if (!text_is_valid(name))
        return refuse(f, "the name is not UTF-8");
    if (!fold_name(&name, folded, f))
        return false;
    if (name.size == 0)
        return refuse(f, "the name is empty");
    *field = features_field(m, name);
    return true;
}

/* With no role, the value's type decides. */
static bool read_value(feature_maker *m, const named_field *field, const object *value, bool is_listed,
                       fault *f) {
    if (value->type == MSGPACK_OBJECT_NIL)
        return true;
    if (field->named != NULL)
        return features_read_cell(m, field, value, f);
    if (value->type == MSGPACK_OBJECT_EXT)
        return features_read_timestamp(m, field, value, f);
    if (value->type == MSGPACK_OBJECT_STR || is_listed) {
        span category;
        return read_text(value, "a category", &category, f) && features_add_category(m, field, category, f);
    }
    double number = 0;
    if (value->type == MSGPACK_OBJECT_BOOLEAN)
        number = value->via.boolean;
    else if (!object_as_number(value, &number))
        return refuse(
            f, "must be a number, a boolean, a string, a timestamp, a list of strings or a map, not %s",
            object_kind(value));
    return features_add_number(m, field, number, f);
}

// NOLINTBEGIN(misc-no-recursion): a message is no deeper than MAX_DEPTH

/* `path` holds the map's own name from `start` on. */
static bool read_nested_entry(feature_maker *m, size_t start, const msgpack_object_kv *entry, fault *f) {
    size_t end_of_map_name = m->path.size;
    span name;
    named_field field;
    if (!read_text(&entry->key, "a key of a nested map", &name, f) ||
        !features_extend_path(m, text_trim(name), f))
        return false;
    bool ok = features_name_field(m, features_path_since(m, start), &m->folded, &field, f) &&
              features_read_field(m, &field, &entry->val, f);
    m->path.size = end_of_map_name;
    return ok || fail_at(f, "%s: ", QUOTE(name));
}

static bool read_nested(feature_maker *m, const named_field *outer, const msgpack_object_map *map, fault *f) {
    size_t start = m->path.size;
    bool ok = features_extend_path(m, outer->name, f);
    for (uint32_t i = 0; ok && i < map->size; i++)
        ok = read_nested_entry(m, start, &map->ptr[i], f);
    m->path.size = start;
    return ok;
}

bool features_read_field(feature_maker *m, const named_field *field, const object *value, fault *f) {
    if (field->named != NULL && field->named->role.kind == FIELD_IGNORED)
        return true;
    if (value->type == MSGPACK_OBJECT_MAP)
        return read_nested(m, field, &value->via.map, f);
    if (value->type != MSGPACK_OBJECT_ARRAY)
        return read_value(m, field, value, false, f);
    for (uint32_t i = 0; i < value->via.array.size; i++)
        if (!read_value(m, field, &value->via.array.ptr[i], true, f))
            return false;
    return true;
}

// NOLINTEND(misc-no-recursion)

static bool read_indexed(feature_maker *m, uint64_t index, const object *value, fault *f) {
    double number = 0;
    if (value->type != MSGPACK_OBJECT_NIL && !object_as_number(value, &number))
        return refuse(f, "x[%" PRIu64 "] must be a number, not %s", index, object_kind(value));
    return (check_index(index, f) && features_add(m, (uint32_t)index, number, f)) ||
           fail_at(f, "x[%" PRIu64 "]: ", index);
}

bool features_read_listed(feature_maker *m, const object *indices, const object *values, fault *f) {
    static const object one = {.type = MSGPACK_OBJECT_POSITIVE_INTEGER, .via.u64 = 1};
    if (!read_type(indices, "indices", MSGPACK_OBJECT_ARRAY, f))
        return false;
    if (values != NULL && !read_type(values, "values", MSGPACK_OBJECT_ARRAY, f))
        return false;
    uint32_t count = indices->via.array.size;
    if (values != NULL && values->via.array.size != count)
        return refuse(f, "values has %u entries for %u indices", values->via.array.size, count);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t index = 0;
        if (!read_uint(&indices->via.array.ptr[i], "an entry of indices", 0, UINT64_MAX, &index, f) ||
            !read_indexed(m, index, values ? &values->via.array.ptr[i] : &one, f))
            return fail_at(f, "indices and values, at %u: ", i);
    }
    return true;
}

/* A quick test, which most names pass, that checking, folding and trimming would leave the name as it is. */
static bool name_is_plain(span name) {
    for (size_t i = 0; i < name.size; i++)
        if (!is_visible_ascii(name.data[i]) || (name.data[i] >= 'A' && name.data[i] <= 'Z'))
            return false;
    return name.size > 0;
}

static bool read_entry(feature_maker *m, const msgpack_object_kv *entry, fault *f) {
    if (entry->key.type == MSGPACK_OBJECT_POSITIVE_INTEGER)
        return read_indexed(m, entry->key.via.u64, &entry->val, f);
    if (entry->key.type != MSGPACK_OBJECT_STR)
        return refuse(f, "a key of x must be an index from 0 or a name, not %s", object_kind(&entry->key));
    span name = object_span(&entry->key);
    named_field field;
    bool ok = true;
    m->has_read_names = true;
    if (name_is_plain(name))
        field = features_field(m, name);
    else
        ok = features_name_field(m, name, &m->folded, &field, f);
    if (ok && features_read_field(m, &field, &entry->val, f))
        return true;
    return fail_at(f, "x[%s]: ", QUOTE(name));
}

/* Takes the leading entries that map an index to a number and need no more thought, and says how many. */
static uint32_t take_plain_entries(feature_maker *m, const msgpack_object_map *x) {
    if (m->named || m->added + x->size > m->most_added ||
        !buffer_reserve(&m->entries, x->size * sizeof(uint64_t)))
        return 0;
    uint64_t *out = BUFFER_ITEMS(&m->entries, uint64_t) + BUFFER_COUNT(&m->entries, uint64_t);
    uint32_t count = 0;
    for (const msgpack_object_kv *at = x->ptr; count < x->size; at++) {
        bool is_float = at->val.type == MSGPACK_OBJECT_FLOAT32 || at->val.type == MSGPACK_OBJECT_FLOAT64;
        if (at->key.type != MSGPACK_OBJECT_POSITIVE_INTEGER || at->key.via.u64 >= INDEX_LIMIT || !is_float ||
            !fits_float(at->val.via.f64))
            break;
        out[count++] = features_entry((uint32_t)at->key.via.u64, (float)at->val.via.f64);
    }
    m->entries.size += count * sizeof *out;
    m->added += count;
    return count;
}

bool features_read_x(feature_maker *m, const object *x, fault *f) {
    bool ok = true;
    if (x->type == MSGPACK_OBJECT_ARRAY)
        for (uint32_t i = 0; ok && i < x->via.array.size; i++)
            ok = read_indexed(m, i, &x->via.array.ptr[i], f);
    else if (x->type == MSGPACK_OBJECT_MAP)
        for (uint32_t i = take_plain_entries(m, &x->via.map); ok && i < x->via.map.size; i++)
            ok = read_entry(m, &x->via.map.ptr[i], f);
    else
        ok = refuse(f, "x must be an array or a map, not %s", object_kind(x));
    return ok;
}
