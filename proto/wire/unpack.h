/* Untrusted msgpack to objects, and checked access to them. A fault starts with the field's name. */
#pragma once

#include "proto/base/fault.h"
#include "proto/base/span.h"
#include "proto/wire/limits.h"

#include <msgpack/object.h> /* all of msgpack.h would slow the build and the lint of nearly every file */

typedef msgpack_object object;

/* Holds the objects of one message at a time, in memory that it reuses. A zeroed unpacker is ready. */
typedef struct {
    msgpack_zone *zone;
} unpacker;

/* Decodes `bytes`, which must be exactly one map of at most `max_items` items. The result points into
 * `bytes`, and lasts until the unpacker is next used. */
bool unpack_map(unpacker *u, span bytes, size_t max_items, object *map, fault *f);
/* The same for bytes whose syntax, size and depth are known to be in order. */
bool unpack_checked_map(unpacker *u, span bytes, object *map, fault *f);
/* Gives back what a large message took. */
void unpacker_clear(unpacker *u);
void unpacker_fini(unpacker *u);
#define scoped_unpacker SCOPED(unpacker_fini) unpacker

static inline span object_span(const object *o) {
    return o->type == MSGPACK_OBJECT_BIN ? (span){o->via.bin.ptr, o->via.bin.size}
                                         : (span){o->via.str.ptr, o->via.str.size};
}

/* It borrows the text. */
static inline object object_of_text(const char *text) {
    return (object){.type = MSGPACK_OBJECT_STR, .via.str = {(uint32_t)strlen(text), text}};
}

/* "a string", "nil"... for messages. */
const char *object_kind(const object *o);
/* The value of `key`, or NULL when it is absent or `map` is no map. */
const object *object_get(const object *map, const char *key);
/* The same, where nil is absent too. */
const object *object_get_filled(const object *map, const char *key);
/* False, with no message, unless `o` is an integer or a float. */
bool object_as_number(const object *o, double *number);

/* Refuses a key that is repeated or not in `allowed`, a list that ends in NULL. */
bool check_keys(const object *map, const char *const *allowed, fault *f);
/* The same, where a function may allow more keys. */
bool check_keys_or(const object *map, const char *const *allowed, bool (*also_allowed)(span key), fault *f);

/* These refuse a value that is NULL, or of another type, or out of range. */
bool read_type(const object *o, const char *field, msgpack_object_type type, fault *f);
bool read_bool(const object *o, const char *field, bool *value, fault *f);
bool read_uint(const object *o, const char *field, uint64_t least, uint64_t most, uint64_t *value, fault *f);
bool read_number(const object *o, const char *field, double least, double most, double *value, fault *f);
/* Well-formed UTF-8. */
bool read_text(const object *o, const char *field, span *text, fault *f);
/* 1 to 128 of A-Za-z0-9_- */
bool read_name(const object *o, const char *field, span *name, fault *f);
/* The same, copied and terminated. */
bool read_name_into(const object *o, const char *field, char name[MAX_NAME_BYTES + 1], fault *f);
bool check_name(span name, const char *field, fault *f);
/* A bin that holds whole elements. */
bool read_elements(const object *o, const char *field, size_t element_size, const void **data, size_t *count,
                   fault *f);
/* A bin of exactly that size. */
bool read_bytes(const object *o, const char *field, size_t size, span *bytes, fault *f);
/* A list of exactly `count` entries. */
bool read_tuple(const object *o, const char *field, size_t count, const object **parts, fault *f);
