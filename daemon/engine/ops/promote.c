/* A promotion swaps the models of two names. The one that is displaced goes on as the shadow, so the swap can
 * be undone without losing what has been learned since, even in a cluster. */
#include "daemon/base/log.h"
#include "daemon/engine/durability/durability.h"
#include "daemon/engine/lifecycle/lifecycle.h"
#include "daemon/engine/ops/handlers.h"
#include "daemon/models/edits/shadowing.h"

/* A shadow is the same on every node only if the stream created it, and it has missed nothing here. */
static bool check_same_everywhere(const call *c) {
    const model *m = c->entry->model;
    if (c->job->source != FROM_STREAM)
        return true;
    if (m->origin.born == 0)
        return refuse(c->fault, "the shadow %s was not created by the stream", QUOTE(entry_name(c->entry)));
    if (m->trial.missed_locally > 0)
        return fail(c->fault, FAULT_OUT_OF_MEMORY,
                    "this node's shadow %s has missed messages for want of memory",
                    QUOTE(entry_name(c->entry)));
    return true;
}

static bool check_promotion(const call *c, bool is_undoing) {
    const entry *e = c->entry;
    if (e->shadowed == NULL && e->shadow_count > 0 && grant_covers(c->job->grant, entry_name(e->shadows[0])))
        return refuse(c->fault, "the model %s is no shadow; promote takes the name of one, such as %s",
                      QUOTE(entry_name(e)), QUOTE(entry_name(e->shadows[0])));
    if (e->shadowed == NULL)
        return refuse(c->fault, "the model %s is no shadow; create one with the setting shadows",
                      QUOTE(entry_name(e)));
    if (e->shadowed->model == NULL)
        return fail(c->fault, FAULT_UNKNOWN_MODEL, "the model %s, which it shadows, has been dropped",
                    QUOTE(entry_name(e->shadowed)));
    if (is_undoing && e->model->trial.standing == SHADOW_UNTRIED)
        return refuse(c->fault, "the shadow %s has no promotion to undo", QUOTE(entry_name(e)));
    return check_same_everywhere(c);
}

/* In these two, the call's entry is the one that is shadowed. */
static bool check_keys_stay(call *c, const model *shadow) {
    feedback_call work;
    size_t lacking = 0;
    if (c->entry->feedback == NULL ||
        shadow->settings.features.bits == c->entry->model->settings.features.bits)
        return true;
    if (!keys_begin(c, &work))
        return false;
    bool ok = feedback_count_unreadable(&work, shadow, &lacking, c->fault);
    keys_end(c, &work);
    return ok &&
           (lacking == 0 ||
            fail(c->fault, FAULT_BUSY,
                 "the shadow has other bits, and so cannot read %zu of the waiting keys, which it never "
                 "saw; promote it once they have been labelled or have expired",
                 lacking));
}

static bool save_and_swap(call *c, entry *shadow, bool is_undoing) {
    entry *e = c->entry;
    if (!shadowing_check_promotion(shadow->model, e->model, c->fault) || !check_keys_stay(c, shadow->model))
        return false;
    if ((model_examples(e->model) > 0 && !undo_save(c, BEFORE_PROMOTE)) ||
        !configuring_swap(c, shadow->model))
        return false;
    model *displaced = entry_detach_model(e);
    model *promoted = entry_detach_model(shadow);
    shadowing_swap(promoted, displaced);
    entry_attach_model(e, c->shared, promoted, false);
    entry_attach_model(shadow, c->shared, displaced, false);
    install_realign_shadows(c);
    displaced->trial.standing = is_undoing ? SHADOW_RETURNED : SHADOW_DISPLACED;
    log_line(LOG_NEWS, "swapped the model %s with its shadow %s", entry_name(e).data,
             entry_name(shadow).data);
    recording_catch_up(c); /* if this fails, a commit tries again */
    return true;
}

static void write_reply(const call *c, const entry *shadowed, bool is_duplicate) {
    pack_model_mark(c->out, entry_name(shadowed), shadowed->epoch, shadowed->model->version);
    pack_uint(field(c->out, "examples"), model_examples(shadowed->model));
    if (dict_find(&shadowed->ledger.points, span_of(BEFORE_PROMOTE)) != NULL)
        pack_text(field(c->out, "undo"), span_of(BEFORE_PROMOTE));
    if (is_duplicate)
        pack_bool(field(c->out, "duplicate"), true);
}

/* A second swap would undo the first, so a request that is sent again changes nothing. */
bool op_promote(call *c) {
    bool is_undoing = request_switch(c->request, "undo", false);
    if (!check_promotion(c, is_undoing))
        return false;
    entry *shadow = c->entry;
    bool is_duplicate = shadow->model->trial.standing == (is_undoing ? SHADOW_RETURNED : SHADOW_DISPLACED);
    bool ok = true;
    if (!is_duplicate) {
        shared_commit commit = shared_commit_begin(c);
        c->entry = shadow->shadowed;
        ok = save_and_swap(c, shadow, is_undoing);
        c->entry = shadow;
        shared_commit_end(c, &commit);
    }
    if (ok)
        write_reply(c, shadow->shadowed, is_duplicate);
    return ok;
}
