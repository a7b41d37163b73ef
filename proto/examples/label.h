/* A label is an integer or a string: 1, 1.0 and true are one label, and "1" is another.
 *
 * An example's target travels in the same struct, through batches, logs and waiting keys, and only its task
 * gives it a meaning: a label, an amount, or several labels in one text. */
#pragma once

#include "proto/base/text.h"
#include "proto/wire/pack.h"

typedef struct {
    span text; /* its data is NULL for an integer */
    union {
        int64_t number;
        double amount;
    };
} label;

static inline bool label_equal(const label *a, const label *b) {
    if (a->text.data == NULL || b->text.data == NULL)
        return a->text.data == b->text.data && a->number == b->number;
    return span_equal(a->text, b->text);
}

/* The label borrows its text from `o`. */
bool label_read(const object *o, const char *field, label *y, fault *f);
void label_pack(buffer *out, const label *y);
quotation label_quote(const label *y);
/* A key as a model knows it. A table cannot tell "12" from 12, so the two are one key. */
label label_as_key(const label *given);
