/* Collecting examples. */
#include "clients/c/batch.h"

static void each_buffer(percept_batch *b, void (*act)(buffer *)) {
    BUFFERS_DO(act, &b->indptr, &b->indices, &b->values, &b->named, &b->text, &b->labels, &b->keys,
               &b->examples, &b->whole);
}

percept_batch *percept_batch_create(void) {
    percept_batch *batch = calloc(1, sizeof *batch);
    if (batch != NULL)
        percept_batch_clear(batch);
    return batch;
}

void percept_batch_destroy(percept_batch *batch) {
    if (batch != NULL)
        each_buffer(batch, buffer_fini);
    free(batch);
}

void percept_batch_clear(percept_batch *batch) {
    each_buffer(batch, buffer_clear);
    buffer_append(&batch->indptr, &(uint32_t){0}, sizeof(uint32_t));
    batch->open = (example_parts){.weight = 1};
    batch->needs_maps = batch->needs_values = batch->needs_weights = batch->needs_classes = batch->borrows =
        false;
    batch->has_columns = batch->needs_targets = false;
    batch->borrowed_targets = NULL;
    batch->column_count = batch->whole_count = 0;
}

size_t percept_batch_count(const percept_batch *batch) {
    if (batch->whole_count > 0)
        return batch->whole_count;
    return batch->borrows ? batch->borrowed.count : BUFFER_COUNT(&batch->examples, example_parts);
}

size_t percept_batch_bytes(const percept_batch *batch) {
    const percept_rows *rows = &batch->borrowed;
    if (batch->borrows && rows->columns > 0)
        return rows->count * (rows->columns + 2) * 4;
    if (batch->borrows)
        return (size_t)(rows->indptr[rows->count] - rows->indptr[0]) * (rows->values ? 8 : 4) +
               rows->count * 12;
    size_t cells = 0;
    for (size_t k = 0; k < batch->column_count; k++) {
        const percept_column *c = &batch->columns[k];
        cells +=
            strlen(c->name) + (c->numbers ? percept_batch_count(batch) * sizeof(float) : c->categories_size);
    }
    return cells + batch->indices.size + batch->values.size + batch->named.size + batch->text.size +
           batch->labels.size + batch->keys.size + batch->whole.size + percept_batch_count(batch) * 16;
}

void percept_batch_borrow(percept_batch *batch, const percept_rows *rows) {
    percept_batch_clear(batch);
    batch->borrows = true;
    batch->borrowed = *rows;
}

void percept_batch_borrow_targets(percept_batch *batch, const double *targets) {
    batch->borrowed_targets = targets;
}

void percept_batch_borrow_columns(percept_batch *batch, const percept_column *columns, size_t count) {
    batch->has_columns = batch->needs_maps = true;
    batch->columns = columns;
    batch->column_count = count;
}

void percept_add_indexed(percept_batch *batch, const uint32_t *indices, const float *values, size_t count) {
    uint32_t *kept_indices = buffer_extend(&batch->indices, count * sizeof *indices);
    float *kept_values = buffer_extend(&batch->values, count * sizeof *values);
    for (size_t i = 0; kept_indices != NULL && i < count; i++)
        kept_indices[i] = indices ? indices[i] : (uint32_t)i;
    for (size_t i = 0; kept_values != NULL && i < count; i++)
        kept_values[i] = values ? values[i] : 1;
    for (size_t i = 0; values != NULL && !batch->needs_values && i < count; i++)
        batch->needs_values = values[i] != 1;
}

static buffer *add_name(percept_batch *batch, const char *name) {
    batch->needs_maps = true;
    batch->open.named_count++;
    pack_text(&batch->named, span_of(name));
    return &batch->named;
}

void percept_add_number(percept_batch *batch, const char *name, double value) {
    pack_double(add_name(batch, name), value);
}

void percept_add_category(percept_batch *batch, const char *name, const char *category) {
    pack_text(add_name(batch, name), span_of(category));
}

void percept_add_text(percept_batch *batch, const char *text) {
    if (batch->open.has_text)
        buffer_append(&batch->text, " ", 1);
    buffer_append(&batch->text, text, strlen(text));
    batch->needs_maps = batch->open.has_text = true;
}

static void begin_label(percept_batch *batch, bool is_text) {
    size_t count = BUFFER_COUNT(&batch->examples, example_parts);
    batch->labels.size = count ? BUFFER_ITEMS(&batch->examples, example_parts)[count - 1].label_end : 0;
    batch->open.has_label = true;
    batch->open.label_is_text = is_text;
}

void percept_set_label(percept_batch *batch, int64_t label) {
    begin_label(batch, false);
    batch->open.label = label;
    batch->open.target = (double)label;
    batch->needs_classes |= label < INT32_MIN || label > INT32_MAX;
}

void percept_set_label_text(percept_batch *batch, const char *label) {
    begin_label(batch, true);
    buffer_append(&batch->labels, label, strlen(label));
    batch->needs_classes = true;
}

/* An action's id is kept as a label is. */
void percept_set_action_id(percept_batch *actions, const char *id) {
    percept_set_label_text(actions, id);
}

void percept_set_target(percept_batch *batch, double target) {
    begin_label(batch, false);
    batch->open.target = target;
    batch->needs_targets = true;
}

void percept_set_weight(percept_batch *batch, double weight) {
    batch->open.weight = (float)weight;
    batch->needs_weights |= weight != 1;
}

static buffer *begin_key(percept_batch *batch) {
    size_t count = BUFFER_COUNT(&batch->examples, example_parts);
    batch->keys.size = count ? BUFFER_ITEMS(&batch->examples, example_parts)[count - 1].key_end : 0;
    batch->needs_maps = true;
    return &batch->keys;
}

void percept_set_label_key(percept_batch *batch, const char *key) {
    pack_text(begin_key(batch), span_of(key));
}

void percept_set_label_key_integer(percept_batch *batch, int64_t key) {
    pack_int(begin_key(batch), key);
}

void percept_end_example(percept_batch *batch) {
    batch->open.key_end = batch->keys.size;
    batch->open.named_end = batch->named.size;
    batch->open.text_end = batch->text.size;
    batch->open.label_end = batch->labels.size;
    buffer_append(&batch->indptr, &(uint32_t){(uint32_t)BUFFER_COUNT(&batch->indices, uint32_t)},
                  sizeof(uint32_t));
    buffer_append(&batch->examples, &batch->open, sizeof batch->open);
    batch->open = (example_parts){.weight = 1};
}
