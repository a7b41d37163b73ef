#include "proto/wire/numbers.h"

enum {
    FIXMAP = 0x80,
    FLOAT32 = 0xCA,
    FLOAT64 = 0xCB,
    UINT8 = 0xCC,
    UINT16 = 0xCD,
    UINT32 = 0xCE,
    MAP16 = 0xDE
};
enum { MOST_FIELDS = 8, LONGEST_MESSAGE_BYTES = 32 << 10 };

static inline uint32_t big_16(const uint8_t *at) {
    return (uint32_t)at[0] << 8 | at[1];
}

static inline const uint8_t *take_index(const uint8_t *at, msgpack_object *key) {
    key->type = MSGPACK_OBJECT_POSITIVE_INTEGER;
    if (at[0] == UINT16) {
        key->via.u64 = big_16(at + 1);
        return at + 3;
    }
    if (at[0] == UINT32) {
        key->via.u64 = __builtin_bswap32(*(const u32le *)(at + 1));
        return at + 5;
    }
    key->via.u64 = at[at[0] == UINT8];
    return at[0] == UINT8 ? at + 2 : at[0] < FIXMAP ? at + 1 : NULL;
}

static inline const uint8_t *take_float(const uint8_t *at, msgpack_object *value) {
    if (at[0] == FLOAT32) {
        float single = 0;
        memcpy(&single, &(uint32_t){__builtin_bswap32(*(const u32le *)(at + 1))}, sizeof single);
        value->type = MSGPACK_OBJECT_FLOAT32;
        value->via.f64 = (double)single;
        return at + 5;
    }
    if (at[0] != FLOAT64)
        return NULL;
    value->type = MSGPACK_OBJECT_FLOAT64;
    value->via.u64 = __builtin_bswap64(*(const u64le *)(at + 1));
    return at + 9;
}

static bool take_numbers(span bytes, size_t *offset, msgpack_zone *zone, msgpack_object *map) {
    const uint8_t *at = (const uint8_t *)bytes.data + *offset;
    if (at[0] != MAP16)
        return false;
    uint32_t count = big_16(at + 1);
    msgpack_object_kv *entries = msgpack_zone_malloc(zone, count * sizeof *entries);
    at += 3;
    for (uint32_t i = 0; i < count; i++)
        if (entries == NULL || (at = take_index(at, &entries[i].key)) == NULL ||
            (at = take_float(at, &entries[i].val)) == NULL)
            return false;
    *map = (msgpack_object){MSGPACK_OBJECT_MAP, {.map = {count, entries}}};
    *offset = (size_t)((const char *)at - bytes.data);
    return true;
}

static bool take_any(span bytes, size_t *offset, msgpack_zone *zone, msgpack_object *o) {
    return msgpack_unpack(bytes.data, bytes.size, offset, zone, o) > MSGPACK_UNPACK_CONTINUE;
}

bool unpack_with_numbers(span bytes, msgpack_zone *zone, msgpack_object *map) {
    const uint8_t *head = (const uint8_t *)bytes.data;
    size_t offset = head[0] == MAP16 ? 3 : 1;
    uint32_t count = head[0] == MAP16 ? big_16(head + 1) : (uint32_t)(head[0] - FIXMAP);
    if (count > MOST_FIELDS || bytes.size > LONGEST_MESSAGE_BYTES)
        return false;
    msgpack_object_kv *entries = msgpack_zone_malloc(zone, MOST_FIELDS * sizeof *entries);
    bool ok = entries != NULL;
    for (uint32_t i = 0; ok && i < count; i++)
        ok = take_any(bytes, &offset, zone, &entries[i].key) &&
             (take_numbers(bytes, &offset, zone, &entries[i].val) ||
              take_any(bytes, &offset, zone, &entries[i].val));
    *map = (msgpack_object){MSGPACK_OBJECT_MAP, {.map = {count, entries}}};
    return ok;
}
