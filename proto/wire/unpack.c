#include "proto/wire/unpack.h"

#include "proto/base/text.h"
#include "proto/wire/guard.h"
#include "proto/wire/numbers.h"

#include <inttypes.h>
#include <stdio.h>

enum { ZONE_CHUNK_BYTES = 64 << 10 };

bool unpack_map(unpacker *u, span bytes, size_t max_items, object *map, fault *f) {
    return guard_message(bytes, max_items, f) && unpack_checked_map(u, bytes, map, f);
}

bool unpack_checked_map(unpacker *u, span bytes, object *map, fault *f) {
    unpacker_clear(u);
    if (u->zone == NULL && (u->zone = msgpack_zone_new(ZONE_CHUNK_BYTES)) == NULL)
        return fail_memory(f);
    /* The guard has checked the syntax, so only memory can be lacking. */
    if (!unpack_with_numbers(bytes, u->zone, map) &&
        msgpack_unpack(bytes.data, bytes.size, NULL, u->zone, map) != MSGPACK_UNPACK_SUCCESS)
        return fail_memory(f);
    return read_type(map, "the message", MSGPACK_OBJECT_MAP, f);
}

void unpacker_clear(unpacker *u) {
    if (u->zone != NULL)
        msgpack_zone_clear(u->zone);
}

void unpacker_fini(unpacker *u) {
    if (u->zone != NULL)
        msgpack_zone_free(u->zone);
    u->zone = NULL;
}

static const char *type_name(msgpack_object_type type) {
    static const char *const names[] = {
        [MSGPACK_OBJECT_NIL] = "nil",
        [MSGPACK_OBJECT_BOOLEAN] = "a boolean",
        [MSGPACK_OBJECT_POSITIVE_INTEGER] = "an integer",
        [MSGPACK_OBJECT_NEGATIVE_INTEGER] = "a negative integer",
        [MSGPACK_OBJECT_FLOAT32] = "a float",
        [MSGPACK_OBJECT_FLOAT64] = "a float",
        [MSGPACK_OBJECT_STR] = "a string",
        [MSGPACK_OBJECT_ARRAY] = "an array",
        [MSGPACK_OBJECT_MAP] = "a map",
        [MSGPACK_OBJECT_BIN] = "bin",
        [MSGPACK_OBJECT_EXT] = "an extension",
    };
    return names[type];
}

const char *object_kind(const object *o) {
    return type_name(o->type);
}

static bool key_is(const object *key, const char *name) {
    return key->type == MSGPACK_OBJECT_STR && key->via.str.size > 0 && key->via.str.ptr[0] == name[0] &&
           span_is(object_span(key), name);
}

const object *object_get(const object *map, const char *key) {
    if (map == NULL || map->type != MSGPACK_OBJECT_MAP)
        return NULL;
    for (uint32_t i = 0; i < map->via.map.size; i++)
        if (key_is(&map->via.map.ptr[i].key, key))
            return &map->via.map.ptr[i].val;
    return NULL;
}

const object *object_get_filled(const object *map, const char *key) {
    const object *value = object_get(map, key);
    return value != NULL && value->type != MSGPACK_OBJECT_NIL ? value : NULL;
}

bool object_as_number(const object *o, double *number) {
    if (o->type == MSGPACK_OBJECT_FLOAT64 || o->type == MSGPACK_OBJECT_FLOAT32)
        *number = o->via.f64;
    else if (o->type == MSGPACK_OBJECT_POSITIVE_INTEGER)
        *number = (double)o->via.u64;
    else if (o->type == MSGPACK_OBJECT_NEGATIVE_INTEGER)
        *number = (double)o->via.i64;
    else
        return false;
    return true;
}

static bool repeats_a_key(const object *map, uint32_t i) {
    const msgpack_object_kv *entries = map->via.map.ptr;
    for (uint32_t earlier = 0; earlier < i; earlier++)
        if (span_equal(object_span(&entries[earlier].key), object_span(&entries[i].key)))
            return true;
    return false;
}

static bool is_listed(const object *key, const char *const *names) {
    while (*names != NULL && !key_is(key, *names))
        names++;
    return *names != NULL;
}

bool check_keys_or(const object *map, const char *const *allowed, bool (*also_allowed)(span key), fault *f) {
    for (uint32_t i = 0; i < map->via.map.size; i++) {
        const object *key = &map->via.map.ptr[i].key;
        if (key->type != MSGPACK_OBJECT_STR)
            return refuse(f, "a key must be a string, not %s", object_kind(key));
        if (!is_listed(key, allowed) && (also_allowed == NULL || !also_allowed(object_span(key))))
            return refuse(f, "unknown key %s", QUOTE(object_span(key)));
        if (repeats_a_key(map, i))
            return refuse(f, "the key %s is given twice", QUOTE(object_span(key)));
    }
    return true;
}

bool check_keys(const object *map, const char *const *allowed, fault *f) {
    return check_keys_or(map, allowed, NULL, f);
}

bool read_type(const object *o, const char *field, msgpack_object_type type, fault *f) {
    if (o == NULL)
        return refuse(f, "%s is missing", field);
    return o->type == type || refuse(f, "%s must be %s, not %s", field, type_name(type), object_kind(o));
}

bool read_bool(const object *o, const char *field, bool *value, fault *f) {
    if (!read_type(o, field, MSGPACK_OBJECT_BOOLEAN, f))
        return false;
    *value = o->via.boolean;
    return true;
}

bool read_uint(const object *o, const char *field, uint64_t least, uint64_t most, uint64_t *value, fault *f) {
    bool negative = o != NULL && o->type == MSGPACK_OBJECT_NEGATIVE_INTEGER;
    if (!negative && !read_type(o, field, MSGPACK_OBJECT_POSITIVE_INTEGER, f))
        return false;
    if (negative || o->via.u64 < least || o->via.u64 > most)
        return refuse(f, "%s must be from %" PRIu64 " to %" PRIu64, field, least, most);
    *value = o->via.u64;
    return true;
}

bool read_number(const object *o, const char *field, double least, double most, double *value, fault *f) {
    if (o == NULL)
        return refuse(f, "%s is missing", field);
    if (!object_as_number(o, value))
        return refuse(f, "%s must be a number, not %s", field, object_kind(o));
    return (*value >= least && *value <= most) ||
           refuse(f, "%s must be from %g to %g, not %g", field, least, most, *value);
}

bool read_text(const object *o, const char *field, span *text, fault *f) {
    if (!read_type(o, field, MSGPACK_OBJECT_STR, f))
        return false;
    *text = object_span(o);
    return text_is_valid(*text) || refuse(f, "%s is not UTF-8", field);
}

bool check_name(span name, const char *field, fault *f) {
    bool valid = name.size >= 1 && name.size <= MAX_NAME_BYTES;
    for (size_t i = 0; valid && i < name.size; i++) {
        char c = name.data[i];
        valid = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
                c == '-';
    }
    return valid ||
           refuse(f, "%s must be 1 to %d of A-Za-z0-9_-, not %s", field, MAX_NAME_BYTES, QUOTE(name));
}

bool read_name(const object *o, const char *field, span *name, fault *f) {
    if (!read_type(o, field, MSGPACK_OBJECT_STR, f))
        return false;
    *name = object_span(o);
    return check_name(*name, field, f);
}

bool read_elements(const object *o, const char *field, size_t element_size, const void **data, size_t *count,
                   fault *f) {
    if (!read_type(o, field, MSGPACK_OBJECT_BIN, f))
        return false;
    *data = o->via.bin.ptr;
    *count = o->via.bin.size / element_size;
    return o->via.bin.size % element_size == 0 ||
           refuse(f, "%s has %u bytes, which is not a multiple of %zu", field, o->via.bin.size, element_size);
}

bool read_name_into(const object *o, const char *field, char name[MAX_NAME_BYTES + 1], fault *f) {
    span text;
    return read_name(o, field, &text, f) &&
           snprintf(name, MAX_NAME_BYTES + 1, "%.*s", (int)text.size, text.data) > 0;
}

bool read_tuple(const object *o, const char *field, size_t count, const object **parts, fault *f) {
    if (o == NULL || o->type != MSGPACK_OBJECT_ARRAY || o->via.array.size != count)
        return refuse(f, "%s must be a list of %zu", field, count);
    *parts = o->via.array.ptr;
    return true;
}

bool read_bytes(const object *o, const char *field, size_t size, span *bytes, fault *f) {
    if (!read_type(o, field, MSGPACK_OBJECT_BIN, f))
        return false;
    *bytes = object_span(o);
    return bytes->size == size || refuse(f, "%s has %zu bytes where %zu belong", field, bytes->size, size);
}
