/* What a model notes of its requests, beside learning from them or answering them. */
#include "daemon/models/model.h"

/* A shadow sees the same fields as the model that it shadows, which watches them for both. */
static bool note_fields(const model *m, const profiled_batch *b, workspace *w) {
    return !settings_are_shadow(&m->settings) && profile_note_batch(m->profile, b, w);
}

static void note_names(model *m, const batch *b, workspace *w) {
    if (!m->settings.live.hides_names)
        names_note_batch(&m->names, &m->estimator, b, w);
}

size_t model_noting_work(const model *m) {
    return names_work(&m->names, &m->estimator);
}

typedef struct {
    const model *model;
    const batch *batch;
    workspace *workspace;
    bool alarms_changed;
} accepted_batch;

static void note_accepted(void *context) {
    accepted_batch *a = context;
    profiled_batch b = {a->batch, &a->model->estimator, ROWS_TO_LEARN, .is_being_learned = true};
    a->alarms_changed = note_fields(a->model, &b, a->workspace);
}

/* Fields are noted before the batch is learned, while its new categories are still new. Names are noted
 * after, when it is known which features are strong. */
bool model_learn_request(model *m, const batch *b, workspace *w, bool *alarms_changed, fault *f) {
    if (!batch_has_names(b))
        return model_learn(m, b, NULL, w, f);
    if (!pace_allows(w->resources.pace, model_noting_work(m), f))
        return false;
    accepted_batch accepted = {m, b, w};
    w->on_accepted = note_accepted;
    w->accepted_context = &accepted;
    bool ok = model_learn(m, b, NULL, w, f);
    w->on_accepted = NULL;
    w->accepted_context = NULL;
    *alarms_changed = accepted.alarms_changed;
    if (ok)
        note_names(m, b, w);
    return ok;
}

bool model_note_prediction(model *m, const batch *b, workspace *w) {
    if (b->keys != NULL && m->estimator.task->note_keyed != NULL)
        m->estimator.task->note_keyed(&m->estimator, b);
    if (!batch_has_names(b))
        return false;
    if (b->keys != NULL)
        note_names(m, b, w);
    return note_fields(m, &(profiled_batch){b, &m->estimator, b->keys ? ROWS_TO_LEARN : ROWS_TO_PREDICT}, w);
}

/* The first alarm knows only the window in which its trouble began. Another that began since then is likely
 * to be its cause, and has a closer date. */
static void date_baseline_alarm(model_alarm *all, size_t count) {
    uint64_t earliest = UINT64_MAX;
    for (size_t i = 1; i < count; i++)
        if (!all[i].is_of_predictions && all[i].since >= all[0].since)
            earliest = size_min(earliest, all[i].since);
    if (earliest != UINT64_MAX)
        all[0].since = earliest;
}

void model_list_alarms(const model *m, buffer *alarms) {
    model_alarm own[MOST_TASK_ALARMS];
    size_t count = task_list_alarms(&m->estimator, own);
    if (count > 0)
        buffer_append(alarms, own, count * sizeof *own);
    profile_list_alarms(m->profile, alarms);
    if (count > 0 && own[0].kind == ALARM_BASELINE && !alarms->failed)
        date_baseline_alarm(BUFFER_ITEMS(alarms, model_alarm), BUFFER_COUNT(alarms, model_alarm));
}
