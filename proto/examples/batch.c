#include "proto/examples/batch.h"

row *batch_begin(batch *b, size_t count, fault *f) {
    if (count > MAX_EXAMPLES)
        return no_object(fail(f, FAULT_TOO_LARGE, "%zu examples are more than the limit of %d a message",
                              count, MAX_EXAMPLES));
    row *rows = buffer_extend(&b->row_list, count * sizeof *rows);
    if (rows == NULL)
        (void)fail_memory(f);
    b->count = count;
    b->rows = rows;
    return rows;
}

void batch_adopt_made_row(batch *b, row *x) {
    x->indices = BUFFER_ITEMS(&b->maker.indices, u32le) + b->nonzeros;
    x->values = BUFFER_ITEMS(&b->maker.values, f32le) + b->nonzeros;
    b->nonzeros += x->count;
    if (x->count > 0)
        b->width = size_max(b->width, (size_t)x->indices[x->count - 1] + 1);
}

void batch_adopt_made_rows(batch *b) {
    b->nonzeros = 0;
    b->width = 0;
    const uint32_t *next = BUFFER_ITEMS(&b->maker.numbers, uint32_t);
    for (size_t i = 0; i < b->count; i++) {
        row *x = &BUFFER_ITEMS(&b->row_list, row)[i];
        batch_adopt_made_row(b, x);
        x->numbers = row_take_numbers(&next, i > 0 ? x - 1 : NULL);
    }
}

bool check_weight(double weight, fault *f) {
    return (fits_float(weight) && (float)weight > 0) ||
           refuse(f, "must be above 0 and fit a float32, not %g", weight);
}

bool batch_read_key(batch *b, const object *key, fault *f) {
    label given;
    if (!label_read(key, "key", &given, f))
        return false;
    bool ok = buffer_append(&b->key_list, &given, sizeof given);
    b->keys = BUFFER_ITEMS(&b->key_list, label);
    return ok || fail_memory(f);
}

bool example_read_features(feature_maker *m, const object *example, fault *f) {
    const object *features = object_get_filled(example, "x");
    const object *indices = object_get_filled(example, "indices");
    const object *values = object_get_filled(example, "values");
    const object *text = object_get_filled(example, "text");
    if (features != NULL && !features_read_x(m, features, f))
        return false;
    if ((indices != NULL || values != NULL) && !features_read_listed(m, indices, values, f))
        return false;
    return text == NULL || features_read_text(m, text, f);
}

bool batch_example_has_names(const batch *b, size_t i) {
    if (b->examples == NULL || b->targets.has_offers)
        return batch_has_names(b);
    const object *x = object_get(&b->examples[i], "x");
    for (uint32_t k = 0; x != NULL && x->type == MSGPACK_OBJECT_MAP && k < x->via.map.size; k++)
        if (x->via.map.ptr[k].key.type == MSGPACK_OBJECT_STR)
            return true;
    return object_get_filled(&b->examples[i], "text") != NULL;
}

bool check_work(const batch *b, size_t columns, fault *f) {
    if (b->count * columns > MAX_SCORES)
        return fail(f, FAULT_TOO_LARGE,
                    "%zu examples of %zu classes are over the limit of %d scores a message", b->count,
                    columns, MAX_SCORES);
    return b->nonzeros * columns <= MAX_PRODUCTS ||
           fail(f, FAULT_TOO_LARGE, "%zu features of %zu classes are over the limit of %d products a message",
                b->nonzeros, columns, MAX_PRODUCTS);
}

void batch_add(batch *b, const row *x, const label *y, double weight) {
    buffer_append(&b->row_list, x, sizeof *x);
    buffer_append(&b->label_list, y, sizeof *y);
    buffer_append(&b->weight_list, &(float){(float)weight}, sizeof(float));
    b->count++;
    b->nonzeros += x->count;
    if (x->count > 0)
        b->width = size_max(b->width, (size_t)row_index(x, x->count - 1) + 1);
}

bool batch_end(batch *b) {
    b->rows = BUFFER_ITEMS(&b->row_list, row);
    b->labels = BUFFER_ITEMS(&b->label_list, label);
    b->weights = BUFFER_ITEMS(&b->weight_list, f32le);
    return !(b->row_list.failed || b->label_list.failed || b->weight_list.failed);
}

bool batch_blame_label(const batch *b, size_t i, fault *f) {
    if (b->form == FORM_PACKED)
        return fail_at(f, "packed: labels[%zu]: ", i);
    return b->form == FORM_EXAMPLES ? fail_at(f, "examples[%zu]: y: ", i) : fail_at(f, "y: ");
}

static void each_buffer(batch *b, void (*act)(buffer *)) {
    BUFFERS_DO(act, &b->row_list, &b->label_list, &b->weight_list, &b->key_list, &b->column_list,
               &b->bookmarks, &b->column_names, &b->offer_list, &b->action_list);
}

void batch_recycle(batch *b) {
    features_recycle(&b->maker);
    each_buffer(b, buffer_recycle);
    b->count = b->nonzeros = b->width = 0;
    b->labels = b->keys = NULL;
    b->codes = NULL;
    b->request = b->examples = NULL;
    b->weights = NULL;
}

void batch_fini(batch *b) {
    features_fini(&b->maker);
    each_buffer(b, buffer_fini);
}
