/* The daemon's own msgpack, rewritten as JSON. It can go a piece at a time, so that a large reply neither
 * holds up the loop nor is ever in memory as a whole text.
 *
 * A float gets the digits that read back as the same float64, and is null if it is not finite. The arrays of
 * numbers in a snapshot become lists, and any other bin a string of base64. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/base/fault.h"
#include "proto/wire/limits.h"

#include <yajl/yajl_gen.h>

typedef enum { BIN_BYTES, BIN_U32, BIN_F64 } bin_kind;

/* It must stay where it is. */
typedef struct {
    yajl_gen generator;
    buffer *out;
    span rest;
    struct {
        uint64_t items_left; /* a map's keys count too */
        bool is_map;
    } open[2 * MAX_DEPTH];
    size_t depth;
    span key; /* the last that was text */
    bool is_in_bin;
    bin_kind bin_kind;
    span bin; /* what is left of it */
} json_writer;

/* `packed` is one whole value, no deeper than twice a message may be, and is borrowed until the end. A
 * failure shows in `out`. */
void json_writer_init(json_writer *w, span packed, buffer *out);
/* Appends until `out` has about `enough_bytes`, and says whether the value is complete. */
bool json_writer_continue(json_writer *w, size_t enough_bytes);
void json_writer_fini(json_writer *w);

/* All of that at once. */
void json_write(span packed, buffer *out);

/* Appends a msgpack map of `op`, of `model` unless that is empty, and of the members of the object in `json`.
 * A blank body has none. It touches nothing else, so any thread may call it. */
bool json_to_message(span op, span model, span json, buffer *message, fault *f);
