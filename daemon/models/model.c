#include "daemon/models/model.h"

#include "daemon/tasks/size_limit.h"

enum { BOOKKEEPING_BYTES = 1024 };

model *model_create(settings *s, fault *f) {
    static const task *const tasks[] = {
        [TASK_CLASSIFY] = &task_classify, [TASK_REGRESS] = &task_regress, [TASK_CHOOSE] = &task_choose};
    model *m = calloc(1, sizeof *m);
    if (m == NULL) {
        settings_fini(s);
        (void)fail_memory(f);
        return NULL;
    }
    m->settings = *s;
    m->estimator = (estimator){.task = tasks[settings_task(s)],
                               .learner = s->learner,
                               .lambda = s->lambda,
                               .parameters = BUFFER_ITEMS(&s->parameters, double),
                               .classes = &m->settings.classes,
                               .live = &m->settings.live,
                               .window = s->window,
                               .interval = s->interval,
                               .seed = s->seed,
                               .bits = s->features.bits,
                               .table = {.cell_bytes = s->learner->slots * sizeof(double),
                                         .usage.most_features = s->live.max_features},
                               .heaviest_weight = 1};
    m->profile = profile_create();
    if (s->learner->grows_trees)
        m->estimator.forest =
            forest_create(m->estimator.parameters, settings_regress(s), 1U << s->features.bits);
    if (m->profile == NULL || (s->learner->grows_trees && m->estimator.forest == NULL))
        (void)fail_memory(f);
    else if (m->estimator.task->start(&m->estimator, f))
        return m;
    model_destroy(m);
    return NULL;
}

void former_feedback_fini(former_feedback *former) {
    buffer_fini(&former->keys);
    buffer_fini(&former->counts);
    buffer_fini(&former->held);
    former->held_count = 0;
}

void model_destroy(model *m) {
    if (m == NULL)
        return;
    names_fini(&m->names);
    profile_destroy(m->profile);
    scatter_fini(&m->scatter);
    former_feedback_fini(&m->former);
    producers_fini(&m->producers);
    buffer_fini(&m->notes);
    m->estimator.task->stop(&m->estimator);
    forest_destroy(m->estimator.forest);
    buffer_fini(&m->estimator.states);
    table_fini(&m->estimator.table);
    settings_fini(&m->settings);
    free(m);
}

size_t model_bytes(const model *m) {
    const estimator *e = &m->estimator;
    return BOOKKEEPING_BYTES + sizeof *m + table_bytes(&e->table) + e->states.size + e->task->bytes(e) +
           m->notes.size + roles_bytes(&m->settings.features.roles) + producers_bytes(&m->producers) +
           scatter_bytes(&m->scatter) + m->profile->bytes + names_bytes(&m->names) +
           (e->forest ? forest_bytes(e->forest) : 0);
}

bool model_set_max_fed_bytes(model *m, double bytes) {
    bool differs = m->settings.max_fed_bytes != bytes;
    m->settings.max_fed_bytes = bytes;
    m->edits += differs;
    return differs;
}

void model_excuse_its_size(model *m) {
    double limit = m->settings.max_fed_bytes;
    if (limit == setting_max_fed_bytes.default_value && size_limit_is_passed(&m->estimator, (size_t)limit))
        model_set_max_fed_bytes(m, setting_max_fed_bytes.most);
}

void model_report(const model *m, bool with_values, pace *p, fields *out) {
    size_t features = table_estimate_features(&m->estimator.table, p);
    const estimator *e = &m->estimator;
    settings served = m->settings;
    served.classes = classes_head(e->classes, estimator_served_columns(e));
    settings_report(&served, out);
    settings_pack_chosen(&m->settings, field(out, "chosen"));
    pack_uint(field(out, "examples"), e->examples);
    pack_uint(field(out, "mistakes"), e->mistakes);
    pack_uint(field(out, "features"), features);
    profile_report(m->profile, with_values, field(out, "fields"));
    e->task->report(e, out);
}

void model_report_history(const model *m, bool with_values, fields *out) {
    m->estimator.task->report_history(&m->estimator, out);
    if (!with_values)
        return;
    if (m->estimator.task->report_answers != NULL)
        m->estimator.task->report_answers(&m->estimator, out);
    scatter_report(&m->scatter, &m->settings.classes, out);
}
