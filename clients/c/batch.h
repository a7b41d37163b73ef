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
    double target; /* an integer label is one too */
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
    buffer whole;    /* msgpack maps, of the examples that were added whole */
    size_t whole_count;
    example_parts open;
    bool needs_maps; /* some example has names, text or a key. Only columns can still be packed. */
    bool needs_values;
    bool needs_weights;
    bool needs_classes; /* some label does not fit an int32 */
    bool needs_targets;
    bool borrows;
    percept_rows borrowed;
    const double *borrowed_targets;
    bool has_columns;
    const percept_column *columns;
    size_t column_count;
};

static inline bool batch_failed(const percept_batch *b) {
    return b->indptr.failed || b->indices.failed || b->values.failed || b->named.failed || b->text.failed ||
           b->labels.failed || b->keys.failed || b->examples.failed || b->whole.failed;
}

/* The batch's integer features. */
static inline percept_rows batch_indexed_rows(const percept_batch *b) {
    if (b->borrows)
        return b->borrowed;
    return (percept_rows){.count = BUFFER_COUNT(&b->examples, example_parts),
                          .indptr = BUFFER_ITEMS(&b->indptr, uint32_t),
                          .indices = BUFFER_ITEMS(&b->indices, uint32_t),
                          .values = b->needs_values ? BUFFER_ITEMS(&b->values, float) : NULL};
}

/* Adds the examples to a request, in the packed form if they allow it. */
bool batch_write(const percept_batch *b, bool labelled, fields *request, percept_error *error);
/* Adds the features of a context's one example, and the actions. `with_key` adds any key too. */
bool offer_write(const percept_batch *context, const percept_batch *actions, bool with_key, fields *request,
                 percept_error *error);
