#include "proto/scoring/mirror.h"

#include "proto/features/features.h"
#include "proto/scoring/kernels.h"
#include "proto/wire/limits.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { LEAST_WIDTH = 1024, TERM_NAMES = 64 };

/* A delta that has been checked. */
typedef struct {
    uint64_t epoch;
    uint64_t version;
    uint64_t examples;
    uint64_t term_names;
    const object *biases;
    const void *factors;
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

static bool read_update(const object *delta, size_t columns, update *u, fault *f) {
    *u = (update){.biases = object_get(delta, "bias")};
    return read_count(delta, "epoch", &u->epoch, f) && read_count(delta, "version", &u->version, f) &&
           read_count(delta, "examples", &u->examples, f) &&
           read_term_names(object_get(delta, "terms"), &u->term_names, f) &&
           read_type(u->biases, "bias", MSGPACK_OBJECT_ARRAY, f) &&
           (u->biases->via.array.size == columns || refuse(f, "the delta has other classes")) &&
           read_arrays(delta, columns * (size_t)__builtin_popcountll(u->term_names), u, f);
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

static bool take_update(mirror *m, const update *u, fault *f) {
    if (!widen(m, u->width, f))
        return false;
    size_t stride = m->columns * m->terms;
    for (size_t k = 0; k < m->columns; k++)
        object_as_number(&u->biases->via.array.ptr[k], &BUFFER_ITEMS(&m->biases, double)[k]);
    if (stride > 0)
        memcpy(m->factors.data, u->factors, m->factors.size);
    for (size_t i = 0; i < u->count; i++)
        for (size_t j = 0; j < stride; j++)
            m->values[u->indices[i] * stride + j] = u->values[i * stride + j];
    m->epoch = u->epoch;
    m->version = u->version;
    m->examples = u->examples;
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
    if (!buffer_grow_zeroed(&m->biases, m->columns * sizeof(double)) ||
        !buffer_grow_zeroed(&m->factors, m->columns * m->terms * sizeof(double)))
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
    buffer_fini(&m->factors);
    buffer_fini(&m->biases);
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

static void add_columns(const mirror *m, const row *x, double *scores) {
    for (size_t i = 0; i < x->count; i++) {
        const double *factors = BUFFER_ITEMS(&m->factors, double);
        const double *values = m->values + row_index(x, i) * m->columns * m->terms;
        for (size_t k = 0; k < m->columns; k++) {
            double weight = 0;
            for (size_t j = 0; j < m->terms; j++)
                weight += *factors++ * *values++;
            scores[k] += weight * row_value(x, i);
        }
    }
}

void mirror_score(const mirror *m, row x, double *scores) {
    while (x.count > 0 && row_index(&x, x.count - 1) >= m->width)
        x.count--;
    const double *factors = BUFFER_ITEMS(&m->factors, double);
    for (size_t k = 0; k < m->columns; k++)
        scores[k] = BUFFER_ITEMS(&m->biases, double)[k];
    if (m->columns == 1 && m->terms == 1) {
        scores[0] += factors[0] * kernels_best()->dot(m->values, &x);
    } else if (m->columns == 1 && m->terms == 2) {
        pair dots = kernels_best()->dot_pairs(m->values, &x);
        scores[0] += factors[0] * dots.first + factors[1] * dots.second;
    } else {
        add_columns(m, &x, scores);
    }
}
