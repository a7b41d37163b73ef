/* proto/meson.build defines EACH_TASK. */
#include "daemon/tasks/task.h"

#define DECLARE(name) extern const task task_##name;
#define LIST(name) &task_##name,

EACH_TASK(DECLARE)

const task *const tasks[] = {EACH_TASK(LIST) NULL};

bool task_has_setting(const task *t, const setting *which) {
    const setting *const *own = t->settings;
    while (*own != NULL && *own != which)
        own++;
    return *own != NULL;
}

bool task_check_target(const settings *s, const label *y, fault *f) {
    return s->task->check_target == NULL || s->task->check_target(&s->classes, y, f);
}

bool estimator_init(estimator *e, settings *s, fault *f) {
    predictor *p = &e->predictor;
    *e = (estimator){s->task, calloc(1, s->task->state_bytes), s, .heaviest_weight = 1};
    *p = (predictor){s->algorithm,
                     s->task->objective,
                     s->lambda,
                     BUFFER_ITEMS(&s->parameters, double),
                     s->features.bits,
                     .table.usage.most_features = s->live.max_features,
                     .own = calloc(1, s->algorithm->methods->own_bytes),
                     .is_binary = classes_are_binary(&s->classes),
                     .unit = 1};
    if (e->task_state == NULL || p->own == NULL)
        return fail_memory(f);
    bool ok = methods_of(p)->start(p, f);
    while (ok && p->outputs < task_form_outputs(s->task->form, &s->classes))
        ok = predictor_set_outputs(p, p->outputs + 1, (resources){0}, f);
    return ok && (e->task->start == NULL || e->task->start(e, f));
}

void estimator_fini(estimator *e) {
    predictor *p = &e->predictor;
    if (e->task_state != NULL)
        e->task->stop(e);
    if (p->own != NULL)
        methods_of(p)->stop(p);
    free(e->task_state);
    free(p->own);
    usual_values_fini(&e->usual);
    buffer_fini(&p->held);
    table_fini(&p->table);
}

size_t estimator_bytes(const estimator *e) {
    return table_bytes(&e->predictor.table) + sizes_of(&e->predictor).memory_bytes + estimator_task_bytes(e) +
           usual_values_bytes(&e->usual);
}
