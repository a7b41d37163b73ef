/* Writing a batch into a request. */
#include "clients/c/batch.h"

#include "clients/c/value.h"
#include "proto/base/dict.h"

#include <math.h>

static span slice(const buffer *b, size_t start, size_t end) {
    return (span){buffer_span(b).data + start, end - start};
}

static const example_parts *parts_of(const percept_batch *b, size_t i) {
    return &BUFFER_ITEMS(&b->examples, example_parts)[i];
}

static const example_parts *parts_before(const percept_batch *b, size_t i) {
    static const example_parts none;
    return i > 0 ? parts_of(b, i - 1) : &none;
}

static void pack_label(const percept_batch *b, size_t i, buffer *out) {
    if (parts_of(b, i)->label_is_text)
        pack_text(out, slice(&b->labels, parts_before(b, i)->label_end, parts_of(b, i)->label_end));
    else if (b->needs_targets)
        pack_double(out, parts_of(b, i)->target);
    else
        pack_int(out, parts_of(b, i)->label);
}

static void pack_features(const percept_batch *b, size_t i, fields *map) {
    const example_parts *parts = parts_of(b, i);
    const uint32_t *indptr = BUFFER_ITEMS(&b->indptr, uint32_t);
    pack_map(field(map, "x"), indptr[i + 1] - indptr[i] + parts->named_count);
    for (size_t at = indptr[i]; at < indptr[i + 1]; at++) {
        pack_uint(map->out, BUFFER_ITEMS(&b->indices, uint32_t)[at]);
        pack_float(map->out, BUFFER_ITEMS(&b->values, float)[at]);
    }
    span named = slice(&b->named, parts_before(b, i)->named_end, parts->named_end);
    buffer_append(map->out, named.data, named.size);
    if (parts->has_text)
        pack_text(field(map, "text"), slice(&b->text, parts_before(b, i)->text_end, parts->text_end));
}

static void pack_key(const percept_batch *b, size_t i, fields *map) {
    span key = slice(&b->keys, parts_before(b, i)->key_end, parts_of(b, i)->key_end);
    if (key.size > 0)
        buffer_append(field(map, "key"), key.data, key.size);
}

static void pack_example(const percept_batch *b, size_t i, bool labelled, buffer *out) {
    fields map = fields_open(out);
    pack_features(b, i, &map);
    pack_key(b, i, &map);
    if (labelled)
        pack_label(b, i, field(&map, "y"));
    if (labelled && parts_of(b, i)->weight != 1)
        pack_float(field(&map, "weight"), parts_of(b, i)->weight);
}

static void pack_elements(fields *packed, const char *key, const void *elements, size_t start, size_t count) {
    pack_bin(field(packed, key), (span){count ? (const char *)elements + 4 * start : "", 4 * count});
}

static void pack_rows(const percept_rows *rows, fields *packed) {
    if (rows->columns > 0) {
        pack_uint(field(packed, "columns"), rows->columns);
        pack_elements(packed, "values", rows->values, 0, rows->count * rows->columns);
        return;
    }
    uint32_t start = rows->indptr[0];
    u32le *indptr = pack_bin_room(field(packed, "indptr"), (rows->count + 1) * sizeof *indptr);
    for (size_t i = 0; indptr != NULL && i <= rows->count; i++)
        indptr[i] = rows->indptr[i] - start;
    pack_elements(packed, "indices", rows->indices, start, rows->indptr[rows->count] - start);
    if (rows->values != NULL)
        pack_elements(packed, "values", rows->values, start, rows->indptr[rows->count] - start);
}

/* Labels as places in a list. A label's msgpack form is its key in that list. */
static void pack_coded_labels(const percept_batch *b, fields *packed) {
    dict classes = {0};
    scoped_buffer key = {0};
    size_t count = percept_batch_count(b);
    i32le *codes = pack_bin_room(field(packed, "labels"), count * sizeof *codes);
    for (size_t i = 0; codes != NULL && i < count && !packed->out->failed; i++) {
        buffer_clear(&key);
        pack_label(b, i, &key);
        int32_t *code = key.failed ? NULL : dict_ensure(&classes, buffer_span(&key), sizeof *code);
        packed->out->failed = code == NULL;
        if (code != NULL && *code == 0)
            *code = (int32_t)dict_count(&classes);
        codes[i] = code ? *code - 1 : 0;
    }
    pack_array(field(packed, "classes"), dict_count(&classes));
    DICT_EACH (int32_t, code, &classes)
        buffer_append(packed->out, dict_key(code).data, dict_key(code).size);
    dict_fini(&classes);
}

static void pack_own_labels(const percept_batch *b, fields *packed) {
    size_t count = percept_batch_count(b);
    f32le *weights =
        b->needs_weights ? pack_bin_room(field(packed, "weights"), count * sizeof *weights) : NULL;
    for (size_t i = 0; weights != NULL && i < count; i++)
        weights[i] = parts_of(b, i)->weight;
    if (b->needs_targets) {
        f64le *targets = pack_bin_room(field(packed, "targets"), count * sizeof *targets);
        for (size_t i = 0; targets != NULL && i < count; i++)
            targets[i] = parts_of(b, i)->label_is_text ? (double)NAN : parts_of(b, i)->target;
        return;
    }
    if (b->needs_classes) {
        pack_coded_labels(b, packed);
        return;
    }
    i32le *labels = pack_bin_room(field(packed, "labels"), count * sizeof *labels);
    for (size_t i = 0; labels != NULL && i < count; i++)
        labels[i] = (int32_t)parts_of(b, i)->label;
}

static void pack_text_column(const percept_batch *b, buffer *out) {
    scoped_buffer cells = {0};
    for (size_t i = 0; i < percept_batch_count(b); i++) {
        span text = slice(&b->text, parts_before(b, i)->text_end, parts_of(b, i)->text_end);
        buffer_append(&cells, text.data, text.size);
        buffer_append(&cells, "", 1);
    }
    pack_text(out, buffer_span(&cells));
    out->failed |= cells.failed;
}

/* With no other column, the text says how many examples there are. */
static void pack_columns(const percept_batch *b, fields *packed) {
    size_t count = percept_batch_count(b);
    pack_map(field(packed, "x"), b->column_count);
    for (const percept_column *c = b->columns; c != NULL && c < b->columns + b->column_count; c++) {
        pack_text(packed->out, span_of(c->name));
        if (c->numbers != NULL)
            pack_bin(packed->out, (span){(const char *)c->numbers, count * sizeof *c->numbers});
        else
            pack_text(packed->out, (span){c->categories, c->categories_size});
    }
    if (b->text.size > 0 || b->column_count == 0)
        pack_text_column(b, field(packed, "text"));
    if (b->keys.size > 0) {
        pack_array(field(packed, "keys"), count);
        buffer_append(packed->out, b->keys.data, b->keys.size);
    }
}

static void pack_packed(const percept_batch *b, bool labelled, buffer *out) {
    const percept_rows all = batch_indexed_rows(b);
    const percept_rows *rows = &all;
    fields packed = fields_open(out);
    if (b->has_columns)
        pack_columns(b, &packed);
    else
        pack_rows(rows, &packed);
    if (labelled && !b->borrows)
        pack_own_labels(b, &packed);
    if (labelled && rows->labels != NULL)
        pack_elements(&packed, "labels", rows->labels, 0, rows->count);
    if (labelled && b->borrows && b->borrowed_targets != NULL)
        pack_bin(field(&packed, "targets"),
                 (span){(const char *)b->borrowed_targets, rows->count * sizeof(double)});
    if (labelled && rows->weights != NULL)
        pack_elements(&packed, "weights", rows->weights, 0, rows->count);
}

static bool check_columns(const percept_batch *b, percept_error *error) {
    if (b->borrows || b->indices.size > 0 || b->named.size > 0)
        return error_fail(error, "bad_request", "a batch that borrows columns can have no other features");
    for (size_t i = 0; b->keys.size > 0 && i < percept_batch_count(b); i++)
        if (parts_of(b, i)->key_end == parts_before(b, i)->key_end)
            return error_fail(error, "bad_request", "example %zu of the batch has no key, and others have",
                              i);
    return true;
}

static bool check_batch(const percept_batch *b, bool labelled, percept_error *error) {
    if (batch_failed(b))
        return error_memory(error);
    if (b->has_columns && !check_columns(b, error))
        return false;
    for (size_t i = 0; labelled && !b->borrows && i < percept_batch_count(b); i++)
        if (!parts_of(b, i)->has_label)
            return error_fail(error, "bad_request", "example %zu of the batch has no label", i);
    return true;
}

static bool is_built_by_example(const percept_batch *b) {
    return !b->borrows && !b->has_columns && b->whole_count == 0;
}

bool offer_write(const percept_batch *context, const percept_batch *actions, bool with_key, fields *request,
                 percept_error *error) {
    if (batch_failed(context) || batch_failed(actions))
        return error_memory(error);
    if (!is_built_by_example(context) || !is_built_by_example(actions))
        return error_fail(
            error, "bad_request",
            "a context and actions are built with percept_end_example(), and cannot be borrowed or JSON");
    if (percept_batch_count(context) != 1)
        return error_fail(error, "bad_request", "the context has %zu examples, and must have one",
                          percept_batch_count(context));
    pack_features(context, 0, request);
    if (with_key)
        pack_key(context, 0, request);
    pack_array(field(request, "actions"), percept_batch_count(actions));
    for (size_t i = 0; i < percept_batch_count(actions); i++) {
        if (!parts_of(actions, i)->has_label)
            return error_fail(error, "bad_request", "action %zu has no id", i);
        fields map = fields_open(request->out);
        pack_label(actions, i, field(&map, "id"));
        pack_features(actions, i, &map);
    }
    return true;
}

static bool write_whole_examples(const percept_batch *b, fields *request, percept_error *error) {
    if (batch_failed(b))
        return error_memory(error);
    if (b->borrows || b->has_columns || b->examples.size > 0)
        return error_fail(error, "bad_request", "a batch of decisions or of JSON can have no other examples");
    pack_array(field(request, "examples"), b->whole_count);
    buffer_append(request->out, b->whole.data, b->whole.size);
    return true;
}

bool batch_write(const percept_batch *b, bool labelled, fields *request, percept_error *error) {
    if (b->whole_count > 0)
        return write_whole_examples(b, request, error);
    if (!check_batch(b, labelled, error))
        return false;
    buffer_reserve(request->out, percept_batch_bytes(b) + 16 * b->column_count + 256);
    if (!b->needs_maps || b->borrows || b->has_columns) {
        pack_packed(b, labelled, field(request, "packed"));
        return true;
    }
    pack_array(field(request, "examples"), percept_batch_count(b));
    for (size_t i = 0; i < percept_batch_count(b); i++)
        pack_example(b, i, labelled, request->out);
    return true;
}

char *percept_encode(const char *op, const percept_batch *batch, const char *fields_json, size_t *size,
                     percept_error *error) {
    buffer body = {0};
    fields map = fields_open(&body);
    pack_text(field(&map, "op"), span_of(op));
    if ((batch != NULL && !batch_write(batch, true, &map, error)) ||
        !fields_from_json(&map, fields_json, error) || (body.failed && !error_memory(error)))
        buffer_fini(&body);
    *size = body.size;
    return body.data;
}
