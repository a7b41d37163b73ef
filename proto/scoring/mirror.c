#include "proto/scoring/mirror.h"

#include "proto/features/features.h"
#include "proto/wire/limits.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { LEAST_WIDTH = 1024, TERM_NAMES = 64 };

/* One column's share of a delta's `formulas`. */
typedef struct {
    double bias;
    double divisor;
    term terms[];
} formula;

static size_t formula_bytes(size_t terms) {
    return sizeof(formula) + terms * sizeof(term);
}

static formula *formula_of(const mirror *m, size_t column) {
    return (formula *)(void *)(m->formulas.data + column * formula_bytes(m->terms));
}

/* A delta that has been checked. */
typedef struct {
    uint64_t epoch;
    uint64_t version;
    uint64_t examples;
    uint64_t term_names;
    decision decision;
    const object *biases;
    const void *factors;
    const void *formulas; /* NULL from a daemon that is too old to send them */
    const u32le *indices;
    const f64le *values;
    size_t count;
    size_t width;
} update;

static bool read_count(const object *delta, const char *key, uint64_t *value, fault *f) {
    return read_uint(object_get(delta, key), key, 0, UINT64_MAX, value, f);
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

static bool read_arrays(const object *delta, size_t stride, update *u, fault *f) {
    const void *indices = NULL;
    const void *values = NULL;
    size_t factor_count = 0;
    size_t value_count = 0;
    if (!read_elements(object_get(delta, "factors"), "factors", sizeof(double), &u->factors, &factor_count,
                       f) ||
        !read_elements(object_get(delta, "indices"), "indices", sizeof(uint32_t), &indices, &u->count, f) ||
        !read_elements(object_get(delta, "values"), "values", sizeof(double), &values, &value_count, f))
        return false;
    u->indices = indices;
    u->values = values;
    for (size_t i = 0; i < u->count; i++)
        u->width = size_max(u->width, (size_t)u->indices[i] + 1);
    return (u->width == 0 || check_index(u->width - 1, f)) &&
           ((factor_count == stride && value_count == u->count * stride) ||
            refuse(f, "the delta's arrays do not fit its terms"));
}

static bool read_formulas(const object *given, size_t columns, size_t terms, update *u, fault *f) {
    size_t count = 0;
    if (given == NULL)
        return true;
    if (!read_elements(given, "formulas", formula_bytes(terms), &u->formulas, &count, f))
        return false;
    return count == columns || refuse(f, "the delta's formulas do not fit its classes");
}

static bool read_update(const object *delta, size_t columns, update *u, fault *f) {
    *u = (update){.biases = object_get(delta, "bias")};
    if (!read_count(delta, "epoch", &u->epoch, f) || !read_count(delta, "version", &u->version, f) ||
        !read_count(delta, "examples", &u->examples, f))
        return false;
    if (!read_term_names(object_get(delta, "terms"), &u->term_names, f) ||
        !read_type(u->biases, "bias", MSGPACK_OBJECT_ARRAY, f))
        return false;
    if (!decision_read(&u->decision, delta, f))
        return false;
    if (u->biases->via.array.size != columns)
        return refuse(f, "the delta has other classes");
    size_t terms = (size_t)__builtin_popcountll(u->term_names);
    return read_arrays(delta, columns * terms, u, f) &&
           read_formulas(object_get(delta, "formulas"), columns, terms, u, f);
}

static size_t mapped_bytes(const mirror *m, size_t width) {
    return width * size_max(m->columns * m->terms, 1) * sizeof(double);
}

static bool widen(mirror *m, size_t needed, fault *f) {
    size_t width = size_max(m->width, LEAST_WIDTH);
    while (width < needed)
        width *= 2;
    if (width == m->width)
        return true;
    void *values = m->values
                       ? mremap(m->values, mapped_bytes(m, m->width), mapped_bytes(m, width), MREMAP_MAYMOVE)
                       : mmap(NULL, mapped_bytes(m, width), PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (values == MAP_FAILED)
        return fail_memory(f);
    m->values = values;
    m->width = width;
    return true;
}

static void take_formulas(mirror *m, const update *u) {
    if (u->formulas != NULL && m->columns > 0) {
        memcpy(m->formulas.data, u->formulas, m->formulas.size);
        return;
    }
    const f64le *factors = u->factors;
    for (size_t k = 0; k < m->columns; k++) {
        formula *own = formula_of(m, k);
        object_as_number(&u->biases->via.array.ptr[k], &own->bias);
        own->divisor = 1;
        for (size_t j = 0; j < m->terms; j++)
            own->terms[j] = (term){.factor = *factors++};
    }
}

static bool take_update(mirror *m, const update *u, fault *f) {
    if (!widen(m, u->width, f))
        return false;
    size_t stride = m->columns * m->terms;
    take_formulas(m, u);
    for (size_t i = 0; i < u->count; i++)
        for (size_t j = 0; j < stride; j++)
            m->values[u->indices[i] * stride + j] = u->values[i * stride + j];
    m->epoch = u->epoch;
    m->version = u->version;
    m->examples = u->examples;
    m->decision = u->decision;
    return true;
}

static bool read_description(mirror *m, const object *whole, fault *f) {
    const object *list = object_get(whole, "classes");
    bool open = false;
    bool ok = feature_settings_read(&m->features, whole, f) &&
              read_bool(object_get(whole, "open"), "open", &open, f) &&
              read_bool(object_get(whole, "probabilities"), "probabilities", &m->gives_probabilities, f) &&
              read_type(list, "classes", MSGPACK_OBJECT_ARRAY, f);
    m->classes.kind = open ? CLASSES_OPEN : CLASSES_NAMED;
    for (uint32_t i = 0; ok && i < list->via.array.size; i++) {
        label y;
        ok = label_read(&list->via.array.ptr[i], "a class", &y, f) && classes_add(&m->classes, &y, f);
    }
    m->columns = classes_columns(&m->classes);
    return ok;
}

static bool fill(mirror *m, const object *whole, fault *f) {
    update u;
    if (!read_description(m, whole, f) || !read_update(whole, m->columns, &u, f))
        return false;
    m->term_names = u.term_names;
    m->terms = (size_t)__builtin_popcountll(u.term_names);
    const object *given = object_get(whole, "lanes");
    bool in_lanes = true;
    if (given != NULL && !read_bool(given, "lanes", &in_lanes, f))
        return false;
    m->order = in_lanes ? SUM_IN_LANES : SUM_SERIAL;
    if (!buffer_grow_zeroed(&m->formulas, m->columns * formula_bytes(m->terms)))
        return fail_memory(f);
    return take_update(m, &u, f);
}

mirror *mirror_create(const object *whole, fault *f) {
    mirror *m = calloc(1, sizeof *m);
    if (m ? fill(m, whole, f) : fail_memory(f))
        return m;
    mirror_destroy(m);
    return NULL;
}

void mirror_destroy(mirror *m) {
    if (m == NULL)
        return;
    if (m->values != NULL)
        munmap(m->values, mapped_bytes(m, m->width));
    buffer_fini(&m->formulas);
    classes_fini(&m->classes);
    feature_settings_fini(&m->features);
    free(m);
}

bool mirror_has(const mirror *m, const object *message) {
    fault ignored;
    uint64_t epoch = 0;
    uint64_t version = 0;
    return read_count(message, "epoch", &epoch, &ignored) &&
           read_count(message, "version", &version, &ignored) && epoch == m->epoch && version <= m->version;
}

/* A delta holds present values, so it also fits any version between its two. */
bool mirror_apply(mirror *m, const object *delta, fault *f) {
    update u;
    uint64_t since = 0;
    return read_count(delta, "since", &since, f) && read_update(delta, m->columns, &u, f) &&
           ((u.epoch == m->epoch && since <= m->version && u.term_names == m->term_names) ||
            refuse(f, "the delta does not continue from this version")) &&
           take_update(m, &u, f);
}

void mirror_score(const mirror *m, row x, double *scores) {
    for (size_t k = 0; k < m->columns; k++) {
        const formula *own = formula_of(m, k);
        scorer s = {.values = m->values + k * m->terms,
                    .stride = m->columns * m->terms,
                    .positions = m->width,
                    .order = m->order,
                    .terms = own->terms,
                    .term_count = m->terms,
                    .bias = own->bias,
                    .divisor = own->divisor};
        scores[k] = scorer_score(&s, &x);
    }
}
