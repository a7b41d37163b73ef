/* Keyed predictions, their labels, and their expiry. */
#include "daemon/models/feedback.h"
#include "daemon/engine/handlers.h"
#include "daemon/engine/recording.h"
#include "daemon/engine/shadows.h"
#include "proto/base/clock.h"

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

bool predict_and_remember(call *c, prediction_extras extras, bool waits) {
    assert(!c->job->only_reads); /* route_message() finds the keys in every form */
    model *m = c->entry->model;
    const batch *b = &c->scratch->batch;
    if (!rights_check(c->job->rights, RIGHT_WRITE, "a keyed prediction", c->fault) ||
        !call_check_direct(c, true))
        return false;
    if (!shadows_check_unshadowing(c, "keyed predictions") || !family_needs_worker(c) ||
        !pace_allows(&c->pace, model_noting_work(m), c->fault))
        return false;
    /* What the keys that make way will cost is not known, and by then it is too late to decline. */
    if ((feedback_may_evict(m, b) && !call_needs_worker(c)) || !recording_keep_pace(c))
        return false;
    if (!model_predict(m, b, extras, call_workspace(c), c->out, c->fault))
        return false;
    int64_t now_ms = wall_clock_ms();
    c->job->awaits_commit = waits;
    if (!feedback_remember(m, b, now_ms, call_workspace(c), c->out, c->fault))
        return false;
    scatter_note_names(&m->scatter, b, c->request);
    if (model_note_prediction(m, b, call_workspace(c)))
        c->entry->has_alarm_news = true;
    call_changed(c);
    shadows_remember(c);
    c->pace.most_work = SIZE_MAX;
    while (m->pending.bytes > m->settings.key_bytes)
        expire_some(c, now_ms);
    return true;
}

bool op_label(call *c) {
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
