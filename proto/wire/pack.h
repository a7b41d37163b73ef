/* Writing msgpack into a buffer. Check the buffer's `failed` once at the end. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/wire/unpack.h"

void pack_nil(buffer *out);
void pack_bool(buffer *out, bool value);
void pack_int(buffer *out, int64_t value);
void pack_uint(buffer *out, uint64_t value);
void pack_float(buffer *out, float value);
void pack_double(buffer *out, double value);
/* Each as by pack_double(), with no array around them. */
void pack_doubles(buffer *out, const double *values, size_t count);
/* The same, where NaN becomes nil. */
void pack_figure(buffer *out, double figure);
void pack_text(buffer *out, span text);
void pack_bin(buffer *out, span bytes);
/* Starts a bin and returns its `size` bytes to fill, or NULL. */
void *pack_bin_room(buffer *out, size_t size);
void pack_array(buffer *out, size_t count);
void pack_map(buffer *out, size_t count);
void pack_object(buffer *out, const object *o);

/* A map of up to 65,535 fields that counts them as they are added. */
typedef struct {
    buffer *out;
    size_t start;
    uint16_t count;
} fields;

fields fields_open(buffer *out);
/* Writes a key, and returns the buffer for its value: pack_uint(field(&reply, "version"), version). */
buffer *field(fields *map, const char *key);
