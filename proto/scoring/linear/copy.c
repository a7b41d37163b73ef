#include "proto/scoring/linear/copy.h"

#include "proto/features/features.h"

#include <sys/mman.h>

enum { LEAST_CAPACITY = 1024 };

static size_t mapped_bytes(const copied_values *v, size_t capacity) {
    return capacity * size_max(v->stride, 1) * sizeof(double);
}

/* Makes room for `count` more features, with indices below `width`. False without memory. */
static bool copied_values_reserve(copied_values *v, size_t count, size_t width) {
    size_t capacity = size_max(v->capacity, LEAST_CAPACITY);
    while (capacity < (v->is_compact ? v->count + count + 1 : width))
        capacity *= 2;
    if (capacity == v->capacity)
        return true;
    if (v->is_compact && !hash_table_reserve(&v->positions, capacity))
        return false;
    void *values =
        v->values ? mremap(v->values, mapped_bytes(v, v->capacity), mapped_bytes(v, capacity), MREMAP_MAYMOVE)
                  : mmap(NULL, mapped_bytes(v, capacity), PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (values == MAP_FAILED)
        return false;
    v->values = values;
    v->capacity = capacity;
    return true;
}

/* The feature's values, to be written. There must be room. */
static double *copied_values_at(copied_values *v, uint32_t index) {
    if (!v->is_compact)
        return v->values + index * v->stride;
    bucket *found = hash_table_find(&v->positions, index);
    if (bucket_is_free(found))
        *found = bucket_of(index, (uint32_t)++v->count);
    return v->values + found->value * v->stride;
}

/* For the compact form: writes the position of each of the row's features. */
static void copied_values_find(const copied_values *v, const row *x, uint32_t *positions) {
    for (size_t i = 0; i < x->count; i++)
        positions[i] = hash_table_find(&v->positions, row_index(x, i))->value; /* 0 in a free bucket */
}

static void copied_values_fini(copied_values *v) {
    if (v->values != NULL)
        munmap(v->values, mapped_bytes(v, v->capacity));
    hash_table_fini(&v->positions);
}

enum { TERM_NAMES = 64, SHORT_ROW = 512 };

/* One output's share of a delta's `formulas`. */
typedef struct {
    double bias;
    double divisor;
    term terms[];
} formula;

static size_t formula_bytes(size_t terms) {
    return sizeof(formula) + terms * sizeof(term);
}

static bool read_term_names(const object *list, uint64_t *names, fault *f) {
    bool ok = read_type(list, "terms", MSGPACK_OBJECT_ARRAY, f);
    for (uint32_t i = 0; ok && i < list->via.array.size; i++) {
        uint64_t name = 0;
        ok = read_uint(&list->via.array.ptr[i], "a term", 0, TERM_NAMES - 1, &name, f);
        *names |= (uint64_t)1 << name;
    }
    return ok;
}

static bool start(linear_copy *c, copy_shape shape, uint64_t term_names, const object *whole, fault *f) {
    bool in_lanes = false;
    if (!read_bool(object_get(whole, "lanes"), "lanes", &in_lanes, f))
        return false;
    c->outputs = shape.outputs;
    c->term_names = term_names;
    c->terms = (size_t)__builtin_popcountll(term_names);
    c->order = in_lanes ? SUM_IN_LANES : SUM_SERIAL;
    c->values = (copied_values){c->outputs * c->terms, shape.is_compact};
    c->predicts_numbers = object_get(whole, "limits") != NULL;
    return buffer_grow_zeroed(&c->formulas, c->outputs * formula_bytes(c->terms)) || fail_memory(f);
}

static bool take_values(copied_values *copy, const object *delta, fault *f) {
    size_t feature_bytes = copy->stride * sizeof(double);
    const void *stored = NULL;
    size_t count = 0;
    span values;
    if (!read_elements(object_get(delta, "indices"), "indices", sizeof(uint32_t), &stored, &count, f) ||
        !read_bytes(object_get(delta, "values"), "values", count * feature_bytes, &values, f))
        return false;

    const u32le *indices = stored;
    size_t highest = 0;
    for (size_t i = 0; i < count; i++)
        highest = size_max(highest, indices[i]);
    if (!check_index(highest, f))
        return false;
    if (!copied_values_reserve(copy, count, highest + 1))
        return fail_memory(f);
    for (size_t i = 0; i < count; i++)
        memcpy(copied_values_at(copy, indices[i]), values.data + i * feature_bytes, feature_bytes);
    return true;
}

static bool apply(void *copy, copy_shape shape, const object *delta, fault *f) {
    linear_copy *c = copy;
    uint64_t term_names = 0;
    if (!read_term_names(object_get(delta, "terms"), &term_names, f) ||
        (delta_is_whole(delta) && !start(c, shape, term_names, delta, f)))
        return false;
    if (term_names != c->term_names)
        return refuse(f, "the delta has other terms");

    span formulas;
    score_bounds bounds = {0};
    if (!read_bytes(object_get(delta, "formulas"), "formulas", c->formulas.size, &formulas, f) ||
        (c->predicts_numbers && !score_bounds_read(&bounds, object_get(delta, "limits"), f)) ||
        !take_values(&c->values, delta, f))
        return false;
    if (formulas.size > 0)
        memcpy(c->formulas.data, formulas.data, formulas.size);
    c->bounds = bounds;
    return true;
}

static void fini(void *copy) {
    linear_copy *c = copy;
    copied_values_fini(&c->values);
    buffer_fini(&c->formulas);
}

static linear_model model_of(const linear_copy *c, size_t output) {
    const formula *own = (const void *)(c->formulas.data + output * formula_bytes(c->terms));
    return (linear_model){.values = c->values.values + output * c->terms,
                          .stride = c->values.stride,
                          .positions = c->values.is_compact ? SIZE_MAX : c->values.capacity,
                          .order = c->order,
                          .terms = own->terms,
                          .term_count = c->terms,
                          .bias = own->bias,
                          .divisor = own->divisor};
}

static void score_positions(const linear_copy *c, const row *x, double *scores) {
    for (size_t k = 0; k < c->outputs; k++) {
        linear_model m = model_of(c, k);
        scores[k] = linear_score(&m, x);
        if (c->predicts_numbers)
            scores[k] = score_bounded(&c->bounds, scores[k]);
    }
}

static bool score_compact(const linear_copy *c, const row *x, double *scores) {
    uint32_t room[SHORT_ROW];
    uint32_t *positions = x->count <= SHORT_ROW ? room : malloc(x->count * sizeof *positions);
    if (positions == NULL)
        return false;
    copied_values_find(&c->values, x, positions);
    score_positions(c, &(row){positions, x->values, x->count}, scores);
    if (positions != room)
        free(positions);
    return true;
}

static bool score(const void *copy, const row *x, double *scores) {
    const linear_copy *c = copy;
    if (c->values.is_compact)
        return score_compact(c, x, scores);
    score_positions(c, x, scores);
    return true;
}

static double weight(const void *copy, uint32_t index) {
    const linear_copy *c = copy;
    uint32_t position = 0;
    copied_values_find(&c->values, &(row){&index, NULL, 1}, &position);
    linear_model m = model_of(c, 0);
    return linear_weight(&m, position);
}

const scorer scorer_linear = {
    .name = "terms",
    .is_linear = true,
    .copy_bytes = sizeof(linear_copy),
    .apply = apply,
    .fini = fini,
    .score = score,
    .weight = weight,
};
