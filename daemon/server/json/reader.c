/* YAJL reports each value as it meets it, and the value goes straight into the message. So no tree is built,
 * and a body that is too deep or too large is refused at the expectation where it passes the limit.
 *
 * msgpack gives a container's size before its contents. Each one is therefore begun with the widest header,
 * which is filled in at its end.
 *
 * JSON has nothing like msgpack's bin. Where the wire wants one, a string is taken as base64, and a list of
 * numbers is packed as the array that the wire expects there.
 *
 * Generated clients send null for a field that is not set, and may write an integer as 18.0. So among the
 * protocol's own fields the first is left out, and the second becomes an integer. Users' values stay as they
 * are. */
#include "daemon/server/json/json.h"

#include "proto/base/number.h"
#include "proto/base/text.h"
#include "proto/wire/pack.h"

#include <endian.h>
#include <nettle/base64.h>
#include <yajl/yajl_parse.h>

enum { BIN32 = 0xC6, ARRAY32 = 0xDD, MAP32 = 0xDF, HEADER_BYTES = 5, ESCAPE_BYTES = 6 };

/* What the wire takes at a place in the message. */
typedef enum {
    TAKES_ANY,
    TAKES_REQUEST,
    TAKES_PACKED,
    TAKES_LIST,    /* of keys, labels, indices or examples */
    TAKES_EXAMPLE, /* or an action */
    TAKES_RELAYED_LIST,
    TAKES_RELAYED, /* seq, time, and then the model and the body as bytes */
    TAKES_BYTES,   /* this and those after it are bin */
    TAKES_U32,
    TAKES_I32,
    TAKES_F32,
    TAKES_F64,
} expectation;

static const struct {
    expectation map;
    expectation value;
    const char *key;
} special_members[] = {
    {TAKES_REQUEST, TAKES_PACKED, "packed"}, {TAKES_REQUEST, TAKES_RELAYED_LIST, "messages"},
    {TAKES_REQUEST, TAKES_BYTES, "data"},    {TAKES_PACKED, TAKES_U32, "indptr"},
    {TAKES_PACKED, TAKES_U32, "indices"},    {TAKES_PACKED, TAKES_I32, "labels"},
    {TAKES_PACKED, TAKES_F32, "values"},     {TAKES_PACKED, TAKES_F32, "weights"},
    {TAKES_PACKED, TAKES_F64, "targets"},    {TAKES_PACKED, TAKES_LIST, "keys"},
    {TAKES_PACKED, TAKES_LIST, "classes"},   {TAKES_REQUEST, TAKES_LIST, "examples"},
    {TAKES_REQUEST, TAKES_LIST, "classes"},  {TAKES_REQUEST, TAKES_LIST, "remove"},
    {TAKES_REQUEST, TAKES_LIST, "actions"},  {TAKES_REQUEST, TAKES_LIST, "indices"},
    {TAKES_EXAMPLE, TAKES_LIST, "actions"},  {TAKES_EXAMPLE, TAKES_LIST, "indices"},
};

typedef struct {
    expectation expected;
    uint8_t type; /* BIN32, ARRAY32 or MAP32 */
    uint32_t count;
    size_t start;
} container;

typedef struct {
    span op;
    span model;
    buffer *out;
    fault *fault;
    yajl_handle parser;
    size_t end; /* of the outermost object, in the body */
    container open[MAX_DEPTH + 1];
    size_t depth;
    expectation member; /* these three are of the last key */
    size_t key_start;
    bool drops_null;
    const char *special_key; /* the last of those above, for messages */
} reader;

static container *innermost(reader *r) {
    return &r->open[r->depth - 1];
}

static bool is_in_bin(reader *r) {
    return r->depth > 0 && innermost(r)->type == BIN32;
}

static bool check_size(reader *r) {
    if (r->out->failed)
        return fail_memory(r->fault);
    if (r->out->size <= MAX_MESSAGE_BYTES)
        return true;
    return fail(r->fault, FAULT_TOO_LARGE,
                "the body is over the limit of %d bytes (16 MiB) as msgpack, where a number with a fraction "
                "takes 9",
                MAX_MESSAGE_BYTES);
}

/* Counts a value in its container, and finds what the wire takes there. */
static bool begin_value(reader *r, expectation *expected) {
    if (r->depth == 0)
        return refuse(r->fault, "the body must be one JSON object; a list of examples goes in \"examples\"");
    container *c = innermost(r);
    if (c->type == BIN32)
        return refuse(r->fault, "packed: %s must hold only numbers%s", r->special_key,
                      c->expected == TAKES_I32 ? "; with a list \"classes\", they are places in that" : "");
    if (c->type == MAP32)
        *expected = r->member;
    else if (c->expected == TAKES_RELAYED_LIST)
        *expected = TAKES_RELAYED;
    else if (c->expected == TAKES_LIST)
        *expected = TAKES_EXAMPLE;
    else
        *expected = c->expected == TAKES_RELAYED && c->count >= 2 ? TAKES_BYTES : TAKES_ANY;
    c->count++;
    return check_size(r);
}

static bool open_container(reader *r, expectation expected, uint8_t type) {
    if (r->depth == COUNT_OF(r->open))
        return fail(r->fault, FAULT_TOO_LARGE, "the message is nested past the depth limit of %d", MAX_DEPTH);
    r->open[r->depth++] = (container){expected, type, 0, r->out->size};
    return buffer_append(r->out, (uint8_t[HEADER_BYTES]){type}, HEADER_BYTES) || fail_memory(r->fault);
}

static void fill_header(buffer *out, size_t start, size_t count) {
    memcpy(out->data + start + 1, &(uint32_t){htobe32((uint32_t)count)}, sizeof(uint32_t));
}

static int on_end(void *context) {
    reader *r = context;
    const container *c = &r->open[--r->depth];
    r->end = yajl_get_bytes_consumed(r->parser);
    fill_header(r->out, c->start, c->type == BIN32 ? r->out->size - c->start - HEADER_BYTES : c->count);
    return check_size(r);
}

static void add_text_member(reader *r, const char *key, span text) {
    pack_text(r->out, span_of(key));
    pack_text(r->out, text);
    innermost(r)->count++;
}

static int on_map(void *context) {
    reader *r = context;
    expectation expected = TAKES_ANY;
    if (r->depth > 0)
        return begin_value(r, &expected) && open_container(r, expected, MAP32);
    if (!open_container(r, TAKES_REQUEST, MAP32))
        return false;
    add_text_member(r, "op", r->op);
    if (r->model.size > 0)
        add_text_member(r, "model", r->model);
    return true;
}

static int on_array(void *context) {
    expectation expected = TAKES_ANY;
    return begin_value(context, &expected) &&
           open_container(context, expected, expected > TAKES_BYTES ? BIN32 : ARRAY32);
}

static int on_key(void *context, const unsigned char *text, size_t size) {
    reader *r = context;
    span key = {(const char *)text, size};
    expectation map = innermost(r)->expected;
    if (map == TAKES_REQUEST && (span_is(key, "op") || span_is(key, "model")))
        return refuse(r->fault, "%s is given by the URL, and so not in the body", QUOTE(key));
    r->member = TAKES_ANY;
    r->key_start = r->out->size;
    /* To `configure`, null lifts a setting, and an id is repeated whatever it is. */
    r->drops_null = map == TAKES_REQUEST ? !span_is(r->op, "configure") && !span_is(key, "id")
                                         : map == TAKES_PACKED || map == TAKES_EXAMPLE;
    for (size_t i = 0; map != TAKES_ANY && i < COUNT_OF(special_members); i++) {
        if (special_members[i].map == map && span_is(key, special_members[i].key)) {
            r->member = special_members[i].value;
            r->special_key = special_members[i].key;
        }
    }
    pack_text(r->out, key);
    return true;
}

static bool pack_base64(reader *r, span text) {
    size_t start = r->out->size;
    size_t size = BASE64_DECODE_LENGTH(text.size);
    uint8_t *bin = buffer_extend(r->out, HEADER_BYTES + size);
    if (bin == NULL)
        return fail_memory(r->fault);
    struct base64_decode_ctx decoder;
    base64_decode_init(&decoder);
    if (!base64_decode_update(&decoder, &size, bin + HEADER_BYTES, text.size, text.data) ||
        !base64_decode_final(&decoder))
        return refuse(r->fault, "%s has a string that is not base64", r->special_key);
    bin[0] = BIN32;
    fill_header(r->out, start, size);
    r->out->size = start + HEADER_BYTES + size;
    return true;
}

static int on_string(void *context, const unsigned char *data, size_t size) {
    reader *r = context;
    span text = {(const char *)data, size};
    expectation expected = TAKES_ANY;
    if (!begin_value(r, &expected))
        return false;
    if (expected >= TAKES_BYTES)
        return pack_base64(r, text);
    pack_text(r->out, text);
    return true;
}

static bool read_double(reader *r, span text, double *value) {
    return number_parse(text, value) || refuse(r->fault, "the number %s has too many digits", QUOTE(text));
}

/* A value that is too large for a float becomes infinite, and the engine then names its example. */
static bool add_element(reader *r, span text) {
    expectation kind = innermost(r)->expected;
    double value = 0;
    if (!read_double(r, text, &value))
        return false;
    if (kind == TAKES_F32) {
        buffer_append(r->out, &(float){fits_float(value) ? (float)value : INFINITY}, sizeof(float));
        return check_size(r);
    }
    if (kind == TAKES_F64) {
        buffer_append(r->out, &value, sizeof value);
        return check_size(r);
    }
    double least = kind == TAKES_I32 ? INT32_MIN : 0;
    double most = kind == TAKES_I32 ? (double)INT32_MAX : (double)UINT32_MAX;
    if (value < least || value > most || value != trunc(value))
        return refuse(r->fault, "packed: %s must hold whole numbers from %.0f to %.0f, not %s",
                      r->special_key, least, most, QUOTE(text));
    buffer_append(r->out, &(uint32_t){(uint32_t)(int64_t)value}, sizeof(uint32_t));
    return check_size(r);
}

/* False if the number has a fraction or an exponent, or does not fit 64 bits. */
static bool pack_if_integer(buffer *out, span text) {
    bool is_negative = text.data[0] == '-';
    uint64_t size = 0;
    for (size_t i = is_negative; i < text.size; i++) {
        if (!is_digit(text.data[i]) || __builtin_mul_overflow(size, 10, &size) ||
            __builtin_add_overflow(size, text.data[i] - '0', &size))
            return false;
    }
    if (is_negative && size > (uint64_t)INT64_MAX + 1)
        return false;
    if (is_negative)
        pack_int(out, (int64_t)-size);
    else
        pack_uint(out, size);
    return true;
}

static int on_number(void *context, const char *data, size_t size) {
    reader *r = context;
    span text = {data, size};
    if (is_in_bin(r))
        return add_element(r, text);
    if (!begin_value(r, &(expectation){0}))
        return false;
    if (pack_if_integer(r->out, text))
        return true;
    double value = 0;
    if (!read_double(r, text, &value))
        return false;
    if (innermost(r)->expected != TAKES_ANY && fabs(value) <= 0x1p53 && value == trunc(value))
        pack_int(r->out, (int64_t)value);
    else
        pack_double(r->out, value);
    return true;
}

static int on_boolean(void *context, int value) {
    reader *r = context;
    if (!begin_value(r, &(expectation){0}))
        return false;
    pack_bool(r->out, value);
    return true;
}

static int on_null(void *context) {
    reader *r = context;
    if (r->depth > 0 && innermost(r)->type == MAP32 && r->drops_null) {
        r->out->size = r->key_start;
        return true;
    }
    if (!begin_value(r, &(expectation){0}))
        return false;
    pack_nil(r->out);
    return true;
}

/* YAJL has stopped in or just after the token that is wrong. */
static bool refuse_syntax(yajl_handle parser, span json, size_t offset, fault *f) {
    enum { SHOWN_BEFORE = 16, SHOWN = 32 };
    span near = span_after(json, offset - size_min(offset, SHOWN_BEFORE));
    near.size = size_min(near.size, SHOWN);
    bool has_nan = memmem(near.data, near.size, "NaN", strlen("NaN")) != NULL;
    unsigned char *why = yajl_get_error(parser, 0, NULL, 0);
    if (why == NULL)
        return fail_memory(f);
    fault_set(f, FAULT_BAD_REQUEST, "the body is not JSON at byte %zu, near %s: %.*s%s", offset, QUOTE(near),
              (int)strcspn((char *)why, "\n"), why, has_nan ? " JSON has no NaN; send null." : "");
    yajl_free_error(parser, why);
    return false;
}

/* `half` lists the second hex digits of the first, or of the second, half of a surrogate pair. */
static bool starts_surrogate(span text, const char *half) {
    return text.size >= ESCAPE_BYTES && span_starts(text, span_of("\\u")) && strchr("dD", text.data[2]) &&
           strchr(half, text.data[3]);
}

/* Half of a pair is no character, and YAJL would make another one of it without a word. */
static bool check_surrogates(span json, fault *f) {
    span rest = json;
    for (const char *at; (at = memchr(rest.data, '\\', rest.size)) != NULL;) {
        rest = span_after(rest, (size_t)(at - rest.data));
        bool is_first = starts_surrogate(rest, "89abAB");
        if (starts_surrogate(is_first ? span_after(rest, ESCAPE_BYTES) : rest, "cdefCDEF") != is_first)
            return refuse(f,
                          "the body has half of a surrogate pair at byte %zu, as when a text is cut inside "
                          "an emoji",
                          json.size - rest.size);
        rest = span_after(rest, is_first ? 2 * ESCAPE_BYTES : 2);
    }
    return true;
}

static bool parse(reader *r, span json) {
    yajl_handle parser = r->parser;
    fault *f = r->fault;
    yajl_status status = yajl_parse(parser, (const unsigned char *)json.data, json.size);
    size_t offset = size_min(yajl_get_bytes_consumed(parser), json.size);
    if (status == yajl_status_ok)
        status = yajl_complete_parse(parser);
    if (status == yajl_status_error)
        return refuse_syntax(parser, json, offset, f);
    if (status != yajl_status_ok)
        return false;
    if (text_trim(span_after(json, r->end)).size > 0) /* YAJL passes over a last token that is unfinished */
        return refuse(f, "the body is not JSON at byte %zu: more follows its object", r->end);
    return check_surrogates(json, f);
}

bool json_to_message(span op, span model, span json, buffer *message, fault *f) {
    static const yajl_callbacks callbacks = {on_null, on_boolean, NULL,   NULL,     on_number, on_string,
                                             on_map,  on_key,     on_end, on_array, on_end};
    json = text_without_byte_order_mark(json);
    if (!text_is_valid(json))
        return refuse(f, "the body is not UTF-8 at byte %zu", text_valid_size(json));
    buffer_reserve(message, json.size + 2 * MAX_NAME_BYTES); /* which is usually enough */
    reader r = {.op = op, .model = model, .out = message, .fault = f};
    yajl_handle parser = yajl_alloc(&callbacks, NULL, &r);
    if (parser == NULL)
        return fail_memory(f);
    r.parser = parser;
    yajl_config(parser, yajl_dont_validate_strings, 1);
    bool ok = parse(&r, text_trim(json).size > 0 ? json : span_of("{}"));
    yajl_free(parser);
    return ok;
}
