#include "daemon/server/json/json.h"

#include "proto/base/number.h"
#include "proto/base/text.h"
#include "proto/wire/guard.h"
#include "proto/wire/peek.h"

#include <assert.h>
#include <inttypes.h>
#include <nettle/base64.h>
#include <stdio.h>

enum { NUMBER_BYTES = 32, BASE64_SLICE = 3 << 10 };

static bin_kind kind_of_bin(span key) {
    static const char *const float_arrays[] = {"weights", "values", "factors", "formulas"};
    for (size_t i = 0; i < COUNT_OF(float_arrays); i++)
        if (span_is(key, float_arrays[i]))
            return BIN_F64;
    return span_is(key, "indices") ? BIN_U32 : BIN_BYTES;
}

/* YAJL takes the text of a number as it is, and puts any comma before it. */
static void write_verbatim(json_writer *w, const char *text) {
    yajl_gen_number(w->generator, text, strlen(text));
}

/* 17 digits always read back, but they show 0.2 as 0.20000000000000001. Formatting is slow, so fewer are
 * tried only where such a run of zeros or nines suggests it. */
static void format_double(double value, char text[NUMBER_BYTES]) {
    strfromd(text, NUMBER_BYTES, "%.17g", value);
    if (strstr(text, "0000") == NULL && strstr(text, "9999") == NULL)
        return;
    char shorter[NUMBER_BYTES];
    double read_back = 0;
    strfromd(shorter, sizeof shorter, "%.15g", value);
    if (number_parse(span_of(shorter), &read_back) && read_back == value)
        memcpy(text, shorter, sizeof shorter);
}

static void write_double(json_writer *w, double value) {
    char text[NUMBER_BYTES];
    if (!isfinite(value)) {
        yajl_gen_null(w->generator);
        return;
    }
    format_double(value, text);
    if (strpbrk(text, ".e") == NULL)
        memcpy(text + strlen(text), ".0", sizeof ".0");
    write_verbatim(w, text);
}

/* False if it is no integer. */
static bool format_integer(const object *o, char text[NUMBER_BYTES]) {
    if (o->type == MSGPACK_OBJECT_POSITIVE_INTEGER)
        return snprintf(text, NUMBER_BYTES, "%" PRIu64, o->via.u64) > 0;
    if (o->type == MSGPACK_OBJECT_NEGATIVE_INTEGER)
        return snprintf(text, NUMBER_BYTES, "%" PRId64, o->via.i64) > 0;
    return false;
}

static bool is_text(const object *o) {
    return o->type == MSGPACK_OBJECT_STR && text_is_valid(object_span(o));
}

static void write_text(json_writer *w, span text) {
    yajl_gen_string(w->generator, (const unsigned char *)text.data, text.size);
}

static void begin_bin(json_writer *w, span bytes) {
    w->is_in_bin = true;
    w->bin = bytes;
    w->bin_kind = w->depth == 1 ? kind_of_bin(w->key) : BIN_BYTES;
    if (w->bin_kind == BIN_BYTES)
        write_verbatim(w, "\"");
    else
        yajl_gen_array_open(w->generator);
}

static void continue_base64(json_writer *w) {
    size_t size = size_min(w->bin.size, BASE64_SLICE);
    char *text = buffer_extend(w->out, BASE64_ENCODE_RAW_LENGTH(size));
    if (text != NULL)
        base64_encode_raw(text, size, (const uint8_t *)w->bin.data);
    w->bin = span_after(w->bin, size);
    w->is_in_bin = w->bin.size > 0;
    if (!w->is_in_bin)
        buffer_append(w->out, "\"", 1);
}

static void continue_numbers(json_writer *w) {
    size_t size = w->bin_kind == BIN_U32 ? sizeof(u32le) : sizeof(f64le);
    if (w->bin.size < size) {
        yajl_gen_array_close(w->generator);
        w->is_in_bin = false;
        return;
    }
    if (w->bin_kind == BIN_U32)
        yajl_gen_integer(w->generator, *(const u32le *)w->bin.data);
    else
        write_double(w, *(const f64le *)w->bin.data);
    w->bin = span_after(w->bin, size);
}

/* Only a model's notes, which any client may have packed, can hold what JSON cannot. That becomes null. */
static void write_scalar(json_writer *w, const object *o) {
    char digits[NUMBER_BYTES];
    if (is_text(o))
        write_text(w, object_span(o));
    else if (format_integer(o, digits))
        write_verbatim(w, digits);
    else if (o->type == MSGPACK_OBJECT_FLOAT32 || o->type == MSGPACK_OBJECT_FLOAT64)
        write_double(w, o->via.f64);
    else if (o->type == MSGPACK_OBJECT_BOOLEAN)
        yajl_gen_bool(w->generator, o->via.boolean);
    else if (o->type == MSGPACK_OBJECT_BIN)
        begin_bin(w, object_span(o));
    else
        yajl_gen_null(w->generator);
}

/* A key that is neither text nor an integer is written as "null". */
static void write_key(json_writer *w) {
    span after = w->rest;
    object key = peek_take_item(&after);
    char digits[NUMBER_BYTES];
    if (is_text(&key)) {
        w->key = object_span(&key);
        w->rest = after;
        write_text(w, w->key);
        return;
    }
    guard_value(&w->rest, SIZE_MAX, MAX_DEPTH, &(fault){0});
    write_text(w, span_of(format_integer(&key, digits) ? digits : "null"));
}

static void write_value(json_writer *w) {
    object o = peek_take_item(&w->rest);
    bool is_map = o.type == MSGPACK_OBJECT_MAP;
    if (!is_map && o.type != MSGPACK_OBJECT_ARRAY) {
        write_scalar(w, &o);
        return;
    }
    assert(w->depth < COUNT_OF(w->open));
    w->open[w->depth].items_left = is_map ? 2 * (uint64_t)o.via.map.size : o.via.array.size;
    w->open[w->depth++].is_map = is_map;
    (is_map ? yajl_gen_map_open : yajl_gen_array_open)(w->generator);
}

static void continue_container(json_writer *w) {
    bool is_map = w->open[w->depth - 1].is_map;
    uint64_t items_left = w->open[w->depth - 1].items_left--;
    if (items_left == 0) {
        w->depth--;
        (is_map ? yajl_gen_map_close : yajl_gen_array_close)(w->generator);
    } else if (is_map && items_left % 2 == 0) {
        write_key(w);
    } else {
        write_value(w);
    }
}

static void print(void *out, const char *text, size_t size) {
    buffer_append(out, text, size);
}

void json_writer_init(json_writer *w, span packed, buffer *out) {
    *w = (json_writer){yajl_gen_alloc(NULL), out, packed};
    if (w->generator == NULL) {
        out->failed = true;
        return;
    }
    yajl_gen_config(w->generator, yajl_gen_print_callback, print, out);
    write_value(w);
}

bool json_writer_continue(json_writer *w, size_t enough_bytes) {
    while (!w->out->failed && (w->is_in_bin || w->depth > 0)) {
        if (w->out->size >= enough_bytes)
            return false;
        if (!w->is_in_bin)
            continue_container(w);
        else if (w->bin_kind == BIN_BYTES)
            continue_base64(w);
        else
            continue_numbers(w);
    }
    return true;
}

void json_writer_fini(json_writer *w) {
    if (w->generator != NULL)
        yajl_gen_free(w->generator);
}

void json_write(span packed, buffer *out) {
    json_writer w;
    json_writer_init(&w, packed, out);
    json_writer_continue(&w, SIZE_MAX);
    json_writer_fini(&w);
}
