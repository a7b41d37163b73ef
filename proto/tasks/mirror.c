/* Making a mirror from a whole delta, and keeping it up by later ones. It knows no task and no predictor. */
#include "proto/tasks/form.h"

static bool read_count(const object *delta, const char *key, uint64_t *value, fault *f) {
    return read_uint(object_get(delta, key), key, 0, UINT64_MAX, value, f);
}

/* NULL for a predictor of a later release. */
static const scorer *scorer_of(const object *delta) {
    const scorer *const *s = scorers;
    while (*s != NULL && object_get(delta, (*s)->name) == NULL)
        s++;
    return *s;
}

static bool take_delta(mirror *m, const object *delta, fault *f) {
    uint64_t version = 0;
    uint64_t examples = 0;
    if (!read_count(delta, "version", &version, f) || !read_count(delta, "examples", &examples, f))
        return false;
    usual_numbers usual;
    if (!usual_numbers_read(&usual, delta, f))
        return false;
    size_t usual_bytes = usual.count * sizeof *usual.items;
    void *state = buffer_reserve(&m->usual, usual_bytes) ? malloc(m->task->state_bytes) : NULL;
    if (state == NULL)
        return fail_memory(f);

    bool ok = m->task->read_delta(state, m, delta, f) && m->scorer->apply(m->copy, m->shape, delta, f);
    if (ok) {
        SWAP(m->task_state, state);
        buffer_clear(&m->usual);
        buffer_append(&m->usual, usual.items, usual_bytes);
        m->version = version;
        m->examples = examples;
    }
    free(state);
    return ok;
}

static bool read_classes(classes *all, const object *whole, fault *f) {
    const object *list = object_get(whole, "classes");
    bool open = false;
    bool ok = read_bool(object_get(whole, "open"), "open", &open, f) &&
              read_type(list, "classes", MSGPACK_OBJECT_ARRAY, f);
    all->kind = open ? CLASSES_OPEN : CLASSES_NAMED;
    for (uint32_t i = 0; ok && i < list->via.array.size; i++) {
        label y;
        ok = label_read(&list->via.array.ptr[i], "a class", &y, f) && classes_add(all, &y, f);
    }
    return ok;
}

static bool read_settings(mirror *m, const object *whole, fault *f) {
    double task = 0;
    if (!feature_settings_read(&m->features, whole, f) || !read_classes(&m->classes, whole, f) ||
        !setting_read(&setting_task, whole, &task, f))
        return false;
    m->task = task_forms[(size_t)task];
    /* The indices of an offer's crosses do not rise. */
    m->shape = (copy_shape){task_form_outputs(m->task, &m->classes),
                            object_get(whole, "max_features") != NULL || m->task->targets.has_offers};
    return read_bool(object_get(whole, "probabilities"), "probabilities", &m->gives_probabilities, f) &&
           (m->task->check_features == NULL || m->task->check_features(&m->features, f));
}

static bool fill(mirror *m, const object *whole, fault *f) {
    if (!read_count(whole, "epoch", &m->epoch, f) || !read_settings(m, whole, f))
        return false;
    m->scorer = scorer_of(whole);
    if (m->scorer == NULL || !delta_is_whole(whole))
        return refuse(f, "this library cannot score the model's algorithm; upgrade it");
    if (m->scorer->fit_features != NULL && !m->scorer->fit_features(&m->features, f))
        return false;
    m->copy = calloc(1, m->scorer->copy_bytes);
    return m->copy ? take_delta(m, whole, f) : fail_memory(f);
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
    if (m->copy != NULL)
        m->scorer->fini(m->copy);
    free(m->copy);
    free(m->task_state);
    buffer_fini(&m->usual);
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
    uint64_t epoch = 0;
    uint64_t since = 0;
    if (!read_count(delta, "epoch", &epoch, f) || !read_count(delta, "since", &since, f))
        return false;
    if (epoch != m->epoch || since > m->version || scorer_of(delta) != m->scorer)
        return refuse(f, "the delta does not continue from this version");
    return take_delta(m, delta, f);
}
