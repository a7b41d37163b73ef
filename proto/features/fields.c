/* The features of `x`: integers, named numbers, categories and tags, and the crosses of named fields. */
#include "proto/features/features.h"

#include "proto/features/hash.h"

#include <inttypes.h>

typedef struct {
    uint64_t field;
    uint64_t hash;
    double value;
    size_t name_start;
    size_t name_size;
} crossable;

static bool is_crossed(const feature_settings *s, uint64_t field) {
    const cross *crosses = BUFFER_ITEMS(&s->crosses, cross);
    for (size_t i = 0; i < BUFFER_COUNT(&s->crosses, cross); i++)
        if (crosses[i].left == field || crosses[i].right == field)
            return true;
    return false;
}

/* Adds a named number or, where `category` is given, that category of the field. */
static bool add_named(feature_maker *m, const named_field *field, const span *category, double value,
                      fault *f) {
    uint64_t hash = category ? hash_after(field->hash, *category) : field->hash;
    crossable c = {field->hash, hash, value, m->names.size, 0};
    if (m->named) {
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
    return add_named(m, field, NULL, value, f);
}

bool features_add_category(feature_maker *m, const named_field *field, span category, fault *f) {
    return add_named(m, field, &category, 1, f);
}

static bool add_categories(feature_maker *m, const named_field *field, const object *list, size_t count,
                           fault *f) {
    for (size_t i = 0; i < count; i++) {
        span category;
        if (!read_text(&list[i], "a category", &category, f) || !add_named(m, field, &category, 1, f))
            return false;
    }
    return true;
}

bool features_name_field(const feature_maker *m, span name, buffer *folded, named_field *field, fault *f) {
    if (!text_is_valid(name))
        return refuse(f, "the name is not UTF-8");
    if (!fold_name(&name, folded, f))
        return false;
    if (name.size == 0)
        return refuse(f, "the name is empty");
    uint64_t hash = hash_name(name);
    *field = (named_field){name, hash, is_crossed(m->settings, hash)};
    return true;
}

bool features_read_field(feature_maker *m, const named_field *field, const object *value, fault *f) {
    if (value->type == MSGPACK_OBJECT_STR)
        return add_categories(m, field, value, 1, f);
    if (value->type == MSGPACK_OBJECT_ARRAY)
        return add_categories(m, field, value->via.array.ptr, value->via.array.size, f);
    double number = 0;
    if (value->type == MSGPACK_OBJECT_BOOLEAN)
        number = value->via.boolean;
    else if (!object_as_number(value, &number))
        return refuse(f, "must be a number, a boolean, a string or a list of strings, not %s",
                      object_kind(value));
    return add_named(m, field, NULL, number, f);
}

static bool read_indexed(feature_maker *m, uint64_t index, const object *value, fault *f) {
    double number = 0;
    if (!object_as_number(value, &number))
        return refuse(f, "x[%" PRIu64 "] must be a number, not %s", index, object_kind(value));
    return (check_index(index, f) && features_add(m, (uint32_t)index, number, f)) ||
           fail_at(f, "x[%" PRIu64 "]: ", index);
}

static bool read_entry(feature_maker *m, const msgpack_object_kv *entry, fault *f) {
    if (entry->key.type == MSGPACK_OBJECT_POSITIVE_INTEGER)
        return read_indexed(m, entry->key.via.u64, &entry->val, f);
    if (entry->key.type != MSGPACK_OBJECT_STR)
        return refuse(f, "a key of x must be an index from 0 or a name, not %s", object_kind(&entry->key));
    span name = object_span(&entry->key);
    named_field field;
    if (features_name_field(m, name, &m->folded, &field, f) && features_read_field(m, &field, &entry->val, f))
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

static bool add_cross(feature_maker *m, const crossable *a, const crossable *b, fault *f) {
    static const char times[] = " * ";
    size_t name_start = m->names.size;
    /* With the room reserved, the names being copied stay where they are. */
    if (m->named && buffer_reserve(&m->names, a->name_size + strlen(times) + b->name_size)) {
        buffer_append(&m->names, m->names.data + a->name_start, a->name_size);
        buffer_append(&m->names, times, strlen(times));
        buffer_append(&m->names, m->names.data + b->name_start, b->name_size);
    }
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
    const crossable *right = find_field(all, end, fields.right);
    if (right == end || right->field != fields.right)
        return true;
    for (const crossable *a = find_field(all, end, fields.left); a < end && a->field == fields.left; a++)
        for (const crossable *b = fields.left == fields.right ? a : right;
             b < end && b->field == fields.right; b++)
            if (!add_cross(m, a, b, f))
                return false;
    return true;
}

bool features_add_crosses(feature_maker *m, fault *f) {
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
