#include "proto/examples/label.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static bool read_text_label(const object *o, const char *field, label *y, fault *f) {
    if (!read_text(o, field, &y->text, f))
        return false;
    if (y->text.size > MAX_LABEL_BYTES)
        return fail(f, FAULT_TOO_LARGE, "%s is longer than the limit of %d bytes", field, MAX_LABEL_BYTES);
    return y->text.size > 0 || refuse(f, "%s is empty", field);
}

bool label_read(const object *o, const char *field, label *y, fault *f) {
    *y = (label){0};
    if (o == NULL)
        return refuse(f, "%s is missing", field);
    switch (o->type) {
    case MSGPACK_OBJECT_STR:
        return read_text_label(o, field, y, f);
    case MSGPACK_OBJECT_BOOLEAN:
        y->number = o->via.boolean;
        return true;
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        y->number = o->via.i64;
        return o->type == MSGPACK_OBJECT_NEGATIVE_INTEGER || y->number >= 0 ||
               refuse(f, "%s does not fit a signed 64-bit integer", field);
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        if (!(fabs(o->via.f64) <= 0x1p53) || o->via.f64 != trunc(o->via.f64))
            return refuse(
                f,
                "%s must be an integer or a string, not %g; a model predicts numbers if its task is regress",
                field, o->via.f64);
        y->number = (int64_t)o->via.f64;
        return true;
    default:
        return refuse(f, "%s must be an integer or a string, not %s", field, object_kind(o));
    }
}

void label_pack(buffer *out, const label *y) {
    if (y->text.data != NULL)
        pack_text(out, y->text);
    else
        pack_int(out, y->number);
}

quotation label_quote(const label *y) {
    if (y->text.data != NULL)
        return text_quote(y->text);
    quotation q;
    snprintf(q.text, sizeof q.text, "%" PRId64, y->number);
    return q;
}

/* Only the one spelling that an integer is printed in counts, so "012" and "-0" stay texts. */
label label_as_key(const label *given) {
    bool is_negative = span_starts(given->text, span_of("-"));
    span digits = given->text.data ? span_after(given->text, is_negative) : given->text;
    if (digits.size == 0 || digits.size > 19 || span_count_within(digits, '0', '9') < digits.size)
        return *given;
    uint64_t size = 0;
    for (size_t i = 0; i < digits.size; i++)
        size = 10 * size + (uint64_t)(digits.data[i] - '0');
    if ((digits.data[0] == '0' && given->text.size > 1) || size > (uint64_t)INT64_MAX + is_negative)
        return *given;
    return (label){.number = (int64_t)(is_negative ? -size : size)};
}
