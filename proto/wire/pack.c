#include "proto/wire/pack.h"

#include <math.h>
#include <msgpack.h>

enum { MAP16 = 0xDE, MAP16_BYTES = 3, FIXSTR = 0xA0, FIXSTR_BYTES = 31 };

static int write_bytes(void *out, const char *data, size_t size) {
    return buffer_append(out, data, size) ? 0 : -1;
}

#define PACKER(out) (&(msgpack_packer){out, write_bytes})

void pack_nil(buffer *out) {
    msgpack_pack_nil(PACKER(out));
}

void pack_bool(buffer *out, bool value) {
    (value ? msgpack_pack_true : msgpack_pack_false)(PACKER(out));
}

void pack_int(buffer *out, int64_t value) {
    msgpack_pack_int64(PACKER(out), value);
}

void pack_uint(buffer *out, uint64_t value) {
    msgpack_pack_uint64(PACKER(out), value);
}

void pack_float(buffer *out, float value) {
    msgpack_pack_float(PACKER(out), value);
}

void pack_double(buffer *out, double value) {
    msgpack_pack_double(PACKER(out), value);
}

void pack_doubles(buffer *out, const double *values, size_t count) {
    enum { FLOAT_64 = 0xCB, EACH = 1 + sizeof(double) };
    char *room = buffer_extend(out, count * EACH);
    for (size_t i = 0; room != NULL && i < count; i++, room += EACH) {
        room[0] = (char)FLOAT_64;
        *(u64le *)(room + 1) = __builtin_bswap64(((const u64le *)values)[i]);
    }
}

void pack_figure(buffer *out, double figure) {
    if (isnan(figure))
        pack_nil(out);
    else
        pack_double(out, figure);
}

/* Most texts are short names, for which the library's two calls cost more than the copying. */
void pack_text(buffer *out, span text) {
    char *room = text.size > 0 && text.size <= FIXSTR_BYTES ? buffer_extend(out, 1 + text.size) : NULL;
    if (room == NULL) {
        msgpack_pack_str_with_body(PACKER(out), text.data, text.size);
        return;
    }
    room[0] = (char)(FIXSTR | text.size);
    memcpy(room + 1, text.data, text.size);
}

void pack_bin(buffer *out, span bytes) {
    msgpack_pack_bin_with_body(PACKER(out), bytes.data, bytes.size);
}

void *pack_bin_room(buffer *out, size_t size) {
    msgpack_pack_bin(PACKER(out), size);
    return buffer_extend(out, size);
}

void pack_array(buffer *out, size_t count) {
    msgpack_pack_array(PACKER(out), count);
}

void pack_map(buffer *out, size_t count) {
    msgpack_pack_map(PACKER(out), count);
}

void pack_object(buffer *out, const object *o) {
    msgpack_pack_object(PACKER(out), *o);
}

fields fields_open(buffer *out) {
    fields map = {out, out->size, 0};
    buffer_append(out, (uint8_t[MAP16_BYTES]){MAP16, 0, 0}, MAP16_BYTES);
    return map;
}

buffer *field(fields *map, const char *key) {
    map->count++;
    if (!map->out->failed) {
        map->out->data[map->start + 1] = (char)(map->count >> 8);
        map->out->data[map->start + 2] = (char)map->count;
    }
    pack_text(map->out, span_of(key));
    return map->out;
}
