/* Keyed predictions and choices, and their labels and rewards. */
#include "daemon/models/feedback/feedback.h"
#include "daemon/engine/durability/durability.h"
#include "daemon/engine/lifecycle/lifecycle.h"
#include "daemon/engine/ops/handlers.h"
#include "proto/scoring/policy/policy.h"

#include <assert.h>

enum { STEPS_BEFORE_LABELS = 4096 };

static bool check_task(const call *c, bool needs_offers, const char *otherwise) {
    const settings *s = &c->entry->model->settings;
    if (settings_have_offers(s) == needs_offers)
        return true;
    return refuse(c->fault, "the task of the model %s is %s; %s", QUOTE(entry_name(c->entry)),
                  s->task->form->name, otherwise);
}

static bool prepare_to_remember(call *c, const char *what) {
    if (!grant_check_rights(c->job->grant, RIGHT_WRITE, what, c->fault) || !call_check_not_fed(c, true) ||
        !call_check_disk(c))
        return false;
    return shadows_check_is_primary(c, "keyed predictions") && shadow_group_needs_worker(c) &&
           pace_allows(&c->pace, model_noting_work(c->entry->model), c->fault) && recording_wait_for_disk(c);
}

static void note_served(call *c) {
    if (model_note_prediction(c->entry->model, &c->scratch->batch, call_workspace(c)))
        c->entry->alarms_changed = true;
}

/* The shadows read the request into the same batch, so they come when the model has finished with it. */
static bool remember(call *c, const feedback_call *work) {
    model *m = c->entry->model;
    const batch *b = &c->scratch->batch;
    if (!feedback_look_up(work, b, c->fault) ||
        !served_write_batch(m, b, work->workspace, &work->scratch->parts[0], c->fault) ||
        !feedback_make_room(work, c->entry->shadow_count + 1, c->fault))
        return false;
    note_served(c);
    shadows_serve(c);
    return feedback_remember(work, c->out, c->fault);
}

bool predict_and_remember(call *c, prediction_extras extras) {
    assert(!c->job->only_reads); /* route_message() finds the keys in every form */
    feedback_call work;
    if (!check_task(c, false, "a key goes with choose") || !prepare_to_remember(c, "a keyed prediction"))
        return false;
    if (!model_predict(c->entry->model, &c->scratch->batch, extras, call_workspace(c), c->out, c->fault) ||
        !keys_begin(c, &work))
        return false;
    c->job->awaits_commit = request_switch(c->request, "wait", true);
    bool ok = remember(c, &work);
    keys_end(c, &work);
    return ok;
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
    char key_room[MADE_KEY_BYTES + 1];
    if (!check_task(c, true, "create one with the task choose"))
        return false;
    if (!call_read_batch(c, model_question_options(m, false)) || !choice_ensure_key(b, key_room, c->fault))
        return false;
    if (c->job->stream.name != NULL || origin_is_set(&m->origin))
        return choose_for_stream(c);
    feedback_call work;
    if (!prepare_to_remember(c, "a choice") || !keys_begin(c, &work))
        return false;
    c->job->awaits_commit = request_switch(c->request, "wait", true);
    bool ok = feedback_choose(&work, b, c->out, c->fault);
    if (ok)
        note_served(c);
    keys_end(c, &work);
    return ok;
}

/* Keys that have fallen due are handled first, so that they are learned in order among the labels. A `cancel`
 * too may unblock other keys. */
static bool answer_keys(call *c, bool with_labels) {
    if (!keys_catch_up(c, STEPS_BEFORE_LABELS))
        return false;
    c->has_changed = false; /* that was a whole change of its own */
    feedback_call work;
    if (!saving_save_if_due(c, time(NULL), false) ||
        !call_read_batch(c, (batch_options){.labelled = with_labels, .by_key = true}) ||
        !keys_begin(c, &work))
        return false;
    bool ok = (with_labels ? feedback_label : feedback_cancel)(&work, &c->scratch->batch, c->out, c->fault);
    keys_end(c, &work);
    if (ok && !pace_is_limited(&c->pace))
        keys_catch_up(c, STEPS_BEFORE_LABELS);
    return ok;
}

bool op_label(call *c) {
    return check_task(c, false, "send reward in place of label") && answer_keys(c, true);
}

bool op_reward(call *c) {
    return check_task(c, true, "send label in place of reward") && answer_keys(c, true);
}

bool op_cancel(call *c) {
    return answer_keys(c, false);
}
