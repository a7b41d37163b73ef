/* What `rename` and `remove` ask of a model's classes, and what follows for the rest of the model. */
#include "daemon/models/records/change_log.h"

#include <stdlib.h>

/* What a request asks for one present class. */
typedef struct {
    bool is_renamed;
    bool is_removed;
    label name;
} class_change;

typedef struct {
    const classes *present;
    bool is_lenient;
    class_change *changes;
} class_request;

/* `name` is NULL to remove the class. */
static bool read_change(class_request *r, const object *which, const object *name, fault *f) {
    label y;
    class_change wanted = {.is_renamed = name != NULL, .is_removed = name == NULL};
    if (!label_read(which, name ? "a class in rename" : "a class in remove", &y, f))
        return false;
    if (name != NULL && !label_read(name, "a new name in rename", &wanted.name, f))
        return false;
    size_t k = classes_find_spelt(r->present, &y);
    if (k == classes_count(r->present))
        return r->is_lenient ||
               fail(f, FAULT_NOT_FOUND, "the model has no class %s; stats lists them", label_quote(&y).text);
    if (r->changes[k].is_renamed || r->changes[k].is_removed)
        return refuse(f, "the class %s is named twice", label_quote(&y).text);
    r->changes[k] = wanted;
    return true;
}

static bool read_changes(class_request *r, const object *request, fault *f) {
    const object *rename = object_get_filled(request, "rename");
    const object *remove = object_get_filled(request, "remove");
    if (rename != NULL && !read_type(rename, "rename", MSGPACK_OBJECT_MAP, f))
        return false;
    if (remove != NULL && !read_type(remove, "remove", MSGPACK_OBJECT_ARRAY, f))
        return false;
    for (uint32_t i = 0; rename != NULL && i < rename->via.map.size; i++)
        if (!read_change(r, &rename->via.map.ptr[i].key, &rename->via.map.ptr[i].val, f))
            return false;
    for (uint32_t i = 0; remove != NULL && i < remove->via.array.size; i++)
        if (!read_change(r, &remove->via.array.ptr[i], NULL, f))
            return false;
    return true;
}

static const label *name_afterwards(const class_request *r, size_t k) {
    return r->changes[k].is_renamed ? &r->changes[k].name : classes_label(r->present, k);
}

/* Whether the class goes into one that keeps its name, and so takes that one's place in the order. */
static bool joins_kept_class(const class_request *r, size_t k) {
    size_t joined = classes_find(r->present, name_afterwards(r, k));
    if (joined == k || joined == classes_count(r->present))
        return false;
    return !r->changes[joined].is_renamed && !r->changes[joined].is_removed;
}

/* All renamings happen at once, so two classes can swap their names. */
static bool list_classes(const class_request *r, class_edit *edit, fault *f) {
    size_t count = classes_count(r->present);
    edit->after.kind = r->present->kind == CLASSES_OPEN ? CLASSES_OPEN : CLASSES_NAMED;
    for (size_t k = 0; k < count; k++) {
        const label *name = name_afterwards(r, k);
        if (r->changes[k].is_removed || joins_kept_class(r, k) ||
            classes_find(&edit->after, name) < classes_count(&edit->after))
            continue;
        if (!classes_add(&edit->after, name, f))
            return false;
    }
    uint32_t *destinations = buffer_extend(&edit->destinations, count * sizeof *destinations);
    if (destinations == NULL)
        return fail_memory(f);
    for (size_t k = 0; k < count; k++) {
        size_t joined = joins_kept_class(r, k) ? classes_find(r->present, name_afterwards(r, k)) : k;
        destinations[k] = r->changes[k].is_removed
                              ? CLASS_REMOVED
                              : (uint32_t)classes_find(&edit->after, name_afterwards(r, joined));
    }
    return true;
}

/* The index afterwards of the class that expired keys are learned as, or SIZE_MAX if that is no class yet. */
static size_t destination_of_expired_label(const model *m, const class_edit *edit) {
    const classes *expired = &m->settings.silence;
    if (expired->labels.size == 0)
        return SIZE_MAX;
    size_t k = classes_find(&m->settings.classes, classes_label(expired, 0));
    return k < classes_count(&m->settings.classes) ? BUFFER_ITEMS(&edit->destinations, uint32_t)[k]
                                                   : SIZE_MAX;
}

static bool check_result(const model *m, const class_edit *edit, fault *f) {
    if (edit->after.kind != CLASSES_OPEN && classes_count(&edit->after) < 2)
        return refuse(f, "a model with listed classes must keep two of them");
    if (destination_of_expired_label(m, edit) == CLASS_REMOVED)
        return refuse(f, "the class %s is the model's expired_label, so it cannot be removed",
                      label_quote(classes_label(&m->settings.silence, 0)).text);
    return true;
}

bool model_plan_classes(const model *m, const object *request, bool is_lenient, class_edit *edit, fault *f) {
    const classes *present = &m->settings.classes;
    if (!settings_have_classes(&m->settings))
        return refuse(f, "the model %s, so it has no classes", m->settings.task->form->activity);
    class_request r = {present, is_lenient, calloc(classes_count(present) + 1, sizeof(class_change))};
    if (r.changes == NULL)
        return fail_memory(f);
    bool ok = read_changes(&r, request, f) && list_classes(&r, edit, f);
    free(r.changes);
    return ok && check_result(m, edit, f);
}

bool class_edit_is_empty(const class_edit *edit, const classes *present) {
    if (classes_count(&edit->after) != classes_count(present))
        return false;
    for (size_t k = 0; k < classes_count(present); k++)
        if (!label_equal(classes_label(&edit->after, k), classes_label(present, k)))
            return false;
    return true;
}

static bool moves_classes(const class_edit *edit) {
    for (size_t k = 0; k < BUFFER_COUNT(&edit->destinations, uint32_t); k++)
        if (BUFFER_ITEMS(&edit->destinations, uint32_t)[k] != k)
            return true;
    return false;
}

bool model_edit_classes(model *m, class_edit *edit, pace *p, fault *f) {
    size_t expired = destination_of_expired_label(m, edit);
    classes expired_label = {.kind = CLASSES_NAMED};
    bool ok = expired == SIZE_MAX || classes_add(&expired_label, classes_label(&edit->after, expired), f);
    if (!ok || !m->estimator.task->edit_classes(&m->estimator, edit, p, f)) {
        classes_fini(&expired_label);
        return false;
    }
    if (expired != SIZE_MAX) {
        classes_fini(&m->settings.silence);
        m->settings.silence = expired_label;
    }
    if (moves_classes(edit))
        m->serial = 0;
    m->edits++;
    m->version++;
    if (m->log != NULL)
        change_log_demand_whole_checkpoint(m->log);
    return true;
}

void class_edit_fini(class_edit *edit) {
    classes_fini(&edit->after);
    buffer_fini(&edit->destinations);
}
