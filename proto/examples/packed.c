/* The packed form. Its arrays of indices and values are used where they lie, unless a row has zeros or
 * indices out of order. columns.c reads its named columns. */
#include "proto/examples/batch.h"

/* Reads an array of 4-byte elements whose length is known. */
static bool read_sized(const object *packed, const char *key, size_t expected, const char *unit,
                       const void **data, fault *f) {
    size_t count = 0;
    return read_elements(object_get(packed, key), key, 4, data, &count, f) &&
           (count == expected || refuse(f, "%s has %zu entries for %zu %s", key, count, expected, unit));
}

static bool lay_dense(batch *b, const object *packed, row *all, fault *f) {
    uint64_t columns = 0;
    const void *values = NULL;
    if (object_get(packed, "indptr") != NULL || object_get(packed, "indices") != NULL)
        return refuse(f, "columns cannot be given together with indptr or indices");
    if (!read_uint(object_get(packed, "columns"), "columns", 1, INDEX_LIMIT, &columns, f) ||
        !read_elements(object_get(packed, "values"), "values", 4, &values, &all->count, f))
        return false;
    if (all->count % columns != 0)
        return refuse(f, "values has %zu entries, which is not whole rows of %zu columns", all->count,
                      (size_t)columns);
    all->values = values;
    row *rows = batch_begin(b, all->count / columns, f);
    for (size_t i = 0; rows != NULL && i < b->count; i++)
        rows[i] = (row){NULL, all->values + i * columns, columns};
    b->width = b->count > 0 ? columns : 0;
    return rows != NULL;
}

/* Cuts `all` into rows. Counts in `descents` the borders between rows at which the index does not rise. */
static bool cut_rows(batch *b, const u32le *indptr, const row *all, size_t *descents, fault *f) {
    row *rows = BUFFER_ITEMS(&b->row_list, row);
    if (indptr[0] != 0 || indptr[b->count] != all->count)
        return refuse(f, "indptr must run from 0 to the number of indices, %zu", all->count);
    for (size_t i = 0; i < b->count; i++) {
        size_t start = indptr[i];
        size_t end = indptr[i + 1];
        if (end < start || end > all->count)
            return refuse(f, "indptr[%zu] is %zu, outside %zu to %zu", i + 1, end, start, all->count);
        rows[i] = (row){all->indices + start, all->values ? all->values + start : NULL, end - start};
        if (end == start)
            continue;
        *descents += start > 0 && all->indices[start] <= all->indices[start - 1];
        b->width = size_max(b->width, (size_t)all->indices[end - 1] + 1);
    }
    return true;
}

static bool lay_sparse(batch *b, const object *packed, row *all, size_t *descents, fault *f) {
    const void *indptr = NULL;
    const void *indices = NULL;
    const void *values = NULL;
    size_t borders = 0;
    if (!read_elements(object_get(packed, "indptr"), "indptr", 4, &indptr, &borders, f) ||
        !read_elements(object_get(packed, "indices"), "indices", 4, &indices, &all->count, f))
        return false;
    if (borders == 0)
        return refuse(f, "indptr is empty; it needs one entry more than there are examples");
    if (object_get(packed, "values") != NULL &&
        !read_sized(packed, "values", all->count, "indices", &values, f))
        return false;
    all->indices = indices;
    all->values = values;
    return batch_begin(b, borders - 1, f) && cut_rows(b, indptr, all, descents, f);
}

static bool remake_row(batch *b, row *x, fault *f) {
    for (size_t i = 0; i < x->count; i++) {
        if (!check_index(row_index(x, i), f))
            return fail_at(f, "indices: ");
        if (!features_add(&b->maker, row_index(x, i), row_value(x, i), f))
            return fail_at(f, "values: ");
    }
    return features_end_row(&b->maker, &x->count, f);
}

/* The slow way, which also finds the example to blame for a bad value or index. */
static bool remake_rows(batch *b, fault *f) {
    row *rows = BUFFER_ITEMS(&b->row_list, row);
    for (size_t i = 0; i < b->count; i++) {
        if (!remake_row(b, &rows[i], f))
            return fail_at(f, "example %zu: ", i);
        pace_spend(b->pace, (rows[i].count + 1) * WORK_PER_MADE_FEATURE);
    }
    batch_adopt_made_rows(b);
    return true;
}

static bool usable_in_place(const batch *b, const row *all, size_t border_descents) {
    if (b->width > INDEX_LIMIT || b->maker.named)
        return false;
    if (all->indices != NULL && count_descents(all->indices, all->count) != border_descents)
        return false;
    if (all->values == NULL)
        return true;
    value_checks found = check_values(all->values, all->count);
    return found.all_finite && !found.any_zero;
}

/* A client that made the classes from its user's labels wants to know which label was bad. */
static bool blame_label(const batch *b, size_t place, fault *f) {
    for (size_t i = 0; i < b->count; i++)
        if ((size_t)b->codes[i] == place)
            return fail_at(f, "the label of example %zu: ", i);
    return false;
}

static bool read_classes(batch *b, const object *classes, fault *f) {
    if (!read_type(classes, "classes", MSGPACK_OBJECT_ARRAY, f))
        return false;
    size_t count = classes->via.array.size;
    if (count > MAX_CLASSES)
        return fail(f, FAULT_TOO_LARGE, "classes has more than the limit of %d entries", MAX_CLASSES);
    label *list = buffer_extend(&b->label_list, count * sizeof *list);
    if (list == NULL)
        return fail_memory(f);
    for (size_t i = 0; i < count; i++)
        if (!b->targets.read(&classes->via.array.ptr[i], "an entry of classes", &list[i], f))
            return blame_label(b, i, f);
    for (size_t i = 0; i < b->count; i++)
        if (b->codes[i] < 0 || (size_t)b->codes[i] >= count)
            return refuse(f, "labels[%zu] is %d, which is no place among %zu classes", i, b->codes[i], count);
    b->labels = list;
    return true;
}

/* Makes a label of each of `targets`, or if that is NULL of each code. */
static bool list_numbers(batch *b, const f64le *targets, fault *f) {
    label *list = buffer_extend(&b->label_list, b->count * sizeof *list);
    if (list == NULL)
        return fail_memory(f);
    for (size_t i = 0; i < b->count; i++) {
        object number = {MSGPACK_OBJECT_FLOAT64, .via.f64 = targets ? targets[i] : b->codes[i]};
        if (!b->targets.read(&number, "it", &list[i], f))
            return fail_at(f, "the label of example %zu: ", i);
    }
    b->labels = list;
    b->codes = NULL;
    return true;
}

static bool read_targets(batch *b, const object *packed, fault *f) {
    const void *targets = NULL;
    size_t count = 0;
    if (object_get(packed, "labels") != NULL || object_get(packed, "classes") != NULL)
        return refuse(f, "targets cannot be given together with labels or classes");
    if (!read_elements(object_get(packed, "targets"), "targets", sizeof(double), &targets, &count, f))
        return false;
    if (count != b->count)
        return refuse(f, "targets has %zu float64 numbers for %zu examples", count, b->count);
    return list_numbers(b, targets, f);
}

static bool read_codes(batch *b, const object *packed, fault *f) {
    const void *codes = NULL;
    if (!read_sized(packed, "labels", b->count, "examples", &codes, f))
        return false;
    b->codes = codes;
    const object *classes = object_get(packed, "classes");
    if (classes != NULL)
        return read_classes(b, classes, f);
    return !b->targets.has_amounts || list_numbers(b, NULL, f);
}

static bool read_labels(batch *b, const object *packed, fault *f) {
    const void *weights = NULL;
    bool has_targets = object_get(packed, "targets") != NULL ||
                       (b->targets.has_amounts && object_get(packed, "labels") == NULL);
    if (!(has_targets ? read_targets(b, packed, f) : read_codes(b, packed, f)))
        return false;
    if (object_get(packed, "weights") != NULL &&
        !read_sized(packed, "weights", b->count, "examples", &weights, f))
        return false;
    b->weights = weights;
    for (size_t i = 0; weights != NULL && i < b->count; i++)
        if (!check_weight((double)b->weights[i], f))
            return fail_at(f, "weights[%zu] ", i);
    return true;
}

static bool read_keys(batch *b, const object *keys, fault *f) {
    if (!read_type(keys, "keys", MSGPACK_OBJECT_ARRAY, f))
        return false;
    if (keys->via.array.size != b->count)
        return refuse(f, "keys has %u entries for %zu examples", keys->via.array.size, b->count);
    for (size_t i = 0; i < b->count; i++)
        if (!batch_read_key(b, &keys->via.array.ptr[i], f))
            return fail_at(f, "keys[%zu]: ", i);
    return true;
}

#define INDEX_KEYS "indptr", "indices", "values", "columns"

bool batch_has_only_indices(const object *request) {
    const object *packed = object_get(request, "packed");
    return packed != NULL && object_get(packed, "x") == NULL && object_get(packed, "text") == NULL;
}

static bool read_indexed_rows(batch *b, const object *packed, fault *f) {
    row all = {0};
    size_t descents = 0;
    bool dense = object_get(packed, "columns") != NULL;
    if (!(dense ? lay_dense(b, packed, &all, f) : lay_sparse(b, packed, &all, &descents, f)))
        return false;
    b->nonzeros = all.count;
    return usable_in_place(b, &all, descents) || remake_rows(b, f);
}

static bool read_rows(batch *b, const object *packed, fault *f) {
    static const char *const index_keys[] = {INDEX_KEYS};
    const object *x = object_get(packed, "x");
    const object *text = object_get_filled(packed, "text");
    if (x == NULL && text == NULL)
        return read_indexed_rows(b, packed, f);
    for (size_t i = 0; i < COUNT_OF(index_keys); i++)
        if (object_get(packed, index_keys[i]) != NULL)
            return refuse(f, "%s cannot be given together with x or text", index_keys[i]);
    return columns_read(b, x, text, f);
}

bool packed_read(batch *b, const object *packed, fault *f) {
    static const char *const to_learn[] = {INDEX_KEYS, "x",       "text",    "labels",
                                           "targets",  "weights", "classes", NULL};
    static const char *const to_predict[] = {INDEX_KEYS, "x", "text", "keys", NULL};
    if (!check_keys(packed, b->labelled ? to_learn : to_predict, f) || !read_rows(b, packed, f))
        return false;
    const object *keys = object_get(packed, "keys");
    return b->labelled ? read_labels(b, packed, f) : keys == NULL || read_keys(b, keys, f);
}
