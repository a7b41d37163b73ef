/* What the tasks that answer with scores have in common. */
#include "proto/tasks/form.h"

bool predict_read_top(const task_form *task, const object *request, size_t *top, fault *f) {
    const object *given = object_get_filled(request, "top");
    if (given != NULL && !task->has_classes)
        return refuse(f, "top ranks classes, and this model %s", task->activity);
    uint64_t count = 0;
    bool ok = given == NULL || read_uint(given, "top", 1, MAX_CLASSES, &count, f);
    *top = count;
    return ok;
}

bool predict_from_mirror(const mirror *m, const object *request, scored_request *out, fault *f) {
    static const char *const keys[] = {UNLABELLED_KEYS, "top", NULL};
    size_t outputs = m->shape.outputs;
    SCOPED(batch_fini) batch b = {0};
    SCOPED(completed_rows_fini) completed_rows room = {0};
    bool ok =
        check_keys(request, keys, f) && predict_read_top(m->task, request, &out->top, f) &&
        batch_read(&b, request,
                   (batch_options){.features = &m->features, .usual = usual_numbers_in(&m->usual)}, f) &&
        check_work(&b, outputs, f) && (b.keys == NULL || refuse(f, "only the daemon can remember a key")) &&
        (buffer_extend(&out->scores, b.count * outputs * sizeof(double)) || fail_memory(f));
    for (size_t i = 0; ok && i < b.count; i++)
        ok = mirror_score(m, &b.rows[i], &room, BUFFER_ITEMS(&out->scores, double) + i * outputs) ||
             fail_memory(f);
    out->count = b.count;
    return ok;
}
