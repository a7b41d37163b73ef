#pragma once

#include "clients/c/error.h"
#include "proto/wire/pack.h"

/* What one example has beside its integer features. Ends are offsets in the batch's buffers. */
typedef struct {
    size_t named_end;
    size_t named_count;
    size_t text_end;
    size_t key_end;
    size_t label_end; /* a text label is the bytes since the last example's */
    int64_t label;
    bool has_label;
    bool label_is_text;
    bool has_text;
    float weight;
} example_parts;

struct percept_batch {
    buffer indptr;
    buffer indices;
    buffer values;
    buffer named; /* msgpack keys and values */
    buffer text;
    buffer labels;
    buffer keys;
    buffer examples; /* of example_parts */
    example_parts open;
    bool needs_maps; /* some example has names, text or a key */
    bool needs_values;
    bool needs_weights;
    bool needs_classes; /* some label does not fit an int32 */
    bool borrows;
    percept_rows borrowed;
};

/* Adds the examples to a request, in the packed form if they allow it. */
bool batch_write(const percept_batch *b, bool labelled, fields *request, percept_error *error);
