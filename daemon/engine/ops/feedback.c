/* Keyed predictions and choices, their labels and rewards, and their expiry. */
#include "daemon/models/feedback.h"
#include "daemon/engine/handlers.h"
#include "daemon/engine/recording.h"
#include "daemon/engine/shadows.h"
#include "daemon/models/choices.h"
#include "proto/base/clock.h"
#include "proto/scoring/policy.h"

#include <assert.h>

/* A model that a stream feeds may still have keys from before. It must learn nothing from them, or it would
 * differ from its twins on other nodes. */
static bool learns_from_expiry(const call *c) {
    const model *m = c->entry->model;
    return m->settings.expired_label.labels.size > 0 && c->job->stream.name == NULL &&
           !origin_is_set(&m->origin);
}

/* False only if the pace declines. */
static bool expire_some(call *c, int64_t now_ms) {
    model *m = c->entry->model;
    bool learns = learns_from_expiry(c);
    if (learns && !recording_save_by_age(c, now_ms / 1000))
        return false;
    size_t changed = 0;
    bool ok = feedback_expire(m, now_ms, learns, call_workspace(c), &changed, c->fault);
    if (changed > 0)
        call_changed(c);
    if (!ok && !c->pace.declined) {
        fault_prefix(c->fault, "keys expired unlearned: ");
        call_reject(c);
    }
    if (!c->pace.declined)
        shadows_follow_keys(c);
    return !c->pace.declined;
}

bool errand_expire_keys(call *c) {
    if (c->entry->model == NULL || c->entry->shadowed != NULL)
        return true;
    return family_needs_worker(c) && expire_some(c, wall_clock_ms());
}

bool read_wait(const call *c, bool *waits) {
    const object *given = call_get(c, "wait");
    *waits = true;
    return given == NULL || read_bool(given, "wait", waits, c->fault);
}

static bool check_task(const call *c, bool must_choose, const char *otherwise) {
    task_kind task = settings_task(&c->entry->model->settings);
    if ((task == TASK_CHOOSE) == must_choose)
        return true;
    return refuse(c->fault, "the task of the model %s is %s; %s", QUOTE(entry_name(c->entry)),
                  setting_task.words[task], otherwise);
}

static bool prepare_to_remember(call *c, const char *what) {
    const model *m = c->entry->model;
    if (!rights_check(c->job->rights, RIGHT_WRITE, what, c->fault) || !call_check_direct(c, true))
        return false;
    if (!shadows_check_unshadowing(c, "keyed predictions") || !family_needs_worker(c) ||
        !pace_allows(&c->pace, model_noting_work(m), c->fault))
        return false;
    /* What the keys that make way will cost is not known, and by then it is too late to decline. */
    if (feedback_may_evict(m, &c->scratch->batch) && !call_needs_worker(c))
        return false;
    return recording_keep_pace(c);
}

static void note_served(call *c) {
    if (model_note_prediction(c->entry->model, &c->scratch->batch, call_workspace(c)))
        c->entry->has_alarm_news = true;
}

static void make_way(call *c, int64_t now_ms) {
    const model *m = c->entry->model;
    c->pace.most_work = SIZE_MAX;
    while (m->pending.bytes > m->settings.key_bytes)
        expire_some(c, now_ms);
}

bool predict_and_remember(call *c, prediction_extras extras, bool waits) {
    assert(!c->job->only_reads); /* route_message() finds the keys in every form */
    model *m = c->entry->model;
    const batch *b = &c->scratch->batch;
    if (!check_task(c, false, "a key goes with choose") || !prepare_to_remember(c, "a keyed prediction"))
        return false;
    if (!model_predict(m, b, extras, call_workspace(c), c->out, c->fault))
        return false;
    int64_t now_ms = wall_clock_ms();
    c->job->awaits_commit = waits;
    if (!feedback_remember(m, b, now_ms, call_workspace(c), c->out, c->fault))
        return false;
    scatter_note_names(&m->scatter, b, c->request);
    note_served(c);
    call_changed(c);
    shadows_remember(c);
    make_way(c, now_ms);
    return true;
}

/* A model that a stream feeds learns only from that stream, so it has no use for the key. */
static bool choose_for_stream(call *c) {
    batch *b = &c->scratch->batch;
    if (!model_choose(c->entry->model, b, call_workspace(c), c->out, c->fault))
        return false;
    b->keys = NULL;
    note_served(c);
    return true;
}

bool op_choose(call *c) {
    model *m = c->entry->model;
    batch *b = &c->scratch->batch;
    bool waits = true;
    char key_room[MADE_KEY_BYTES + 1];
    if (!check_task(c, true, "create one with the task choose") || !read_wait(c, &waits))
        return false;
    if (!call_read_batch(c, (batch_options){&m->settings.features}) ||
        !choice_ensure_key(b, key_room, c->fault))
        return false;
    if (c->job->stream.name != NULL || origin_is_set(&m->origin))
        return choose_for_stream(c);
    if (!prepare_to_remember(c, "a choice"))
        return false;
    int64_t now_ms = wall_clock_ms();
    c->job->awaits_commit = waits;
    if (!model_choose_and_remember(m, b, now_ms, call_workspace(c), c->out, c->fault))
        return false;
    note_served(c);
    call_changed(c);
    make_way(c, now_ms);
    return true;
}

static bool learn_by_key(call *c) {
    model *m = c->entry->model;
    int64_t now_ms = wall_clock_ms();
    /* Expiries are learned in their true order among the labels, which keeps runs of one label short. */
    if (learns_from_expiry(c) && !expire_some(c, now_ms))
        return false;
    c->has_changed = false; /* that was a whole change of its own */
    if (!recording_save_by_age(c, now_ms / 1000) ||
        !call_read_batch(c, (batch_options){.labelled = true, .by_key = true}))
        return false;
    if (!feedback_label(m, &c->scratch->batch, now_ms, call_workspace(c), c->out, c->fault))
        return false;
    call_changed(c);
    shadows_follow_keys(c);
    return true;
}

bool op_label(call *c) {
    return check_task(c, false, "send reward in place of label") && learn_by_key(c);
}

bool op_reward(call *c) {
    return check_task(c, true, "send label in place of reward") && learn_by_key(c);
}

bool op_cancel(call *c) {
    if (!check_task(c, true, "only a choice can be cancelled") ||
        !call_read_batch(c, (batch_options){.by_key = true}))
        return false;
    if (!feedback_cancel(c->entry->model, &c->scratch->batch, wall_clock_ms(), call_workspace(c), c->out,
                         c->fault))
        return false;
    call_changed(c);
    return true;
}
