#include "daemon/engine/lifecycle.h"

#include "daemon/base/log.h"
#include "daemon/engine/recording.h"

#include <inttypes.h>

enum { FREED_BYTES_PER_WORK = 16 };

size_t lifecycle_room(const call *c) {
    return budget_room(&c->shared->budget) + c->entry->memory.bytes;
}

/* Giving much memory back takes a while, in which the successor can be read. */
static void destroy_aside(call *c, model *m) {
    if (m == NULL)
        return;
    call_share(c, true);
    model_destroy(m);
    call_share(c, false);
}

static bool allows_destroying(call *c) {
    const model *m = c->entry->model;
    return m == NULL ||
           pace_allows(&c->pace, model_bytes(m) / FREED_BYTES_PER_WORK + m->pending.bytes, c->fault);
}

static bool take_memory_for(call *c, const model *m) {
    size_t held = c->entry->memory.bytes;
    if (resources_take((resources){&c->entry->memory}, model_bytes(m) - size_min(model_bytes(m), held),
                       c->fault))
        return true;
    return fail(c->fault, FAULT_OUT_OF_MEMORY, "the models would pass the daemon's max-memory of %zu bytes",
                c->shared->budget.limit_bytes);
}

static bool count_new_model(call *c) {
    if (c->shared->model_count++ < MAX_MODELS)
        return true;
    c->shared->model_count--;
    return fail(c->fault, FAULT_TOO_LARGE, "the daemon has the limit of %d models", MAX_MODELS);
}

/* Positions belong to the name: a message that was acknowledged stays a duplicate after a rollback. So do
 * waiting keys, unless their rows were made under other feature settings. */
static void hand_history_over(model *from, model *to) {
    to->version = from->version + 1;
    to->learned_here = from->learned_here;
    to->producers = from->producers;
    from->producers = (producers){0};
    if (feature_settings_equal(&from->settings.features, &to->settings.features)) {
        to->pending = from->pending;
        from->pending = (pending){0};
    }
}

/* Its memory must have been taken. Takes `m` over, even if it fails. */
static bool install(call *c, model *m) {
    entry *e = c->entry;
    if (e->model == NULL && !count_new_model(c)) {
        model_destroy(m);
        return false;
    }
    m->version = 0;
    if (!span_is(entry_name(e), m->origin.model))
        m->origin = (origin){0};
    if (e->model != NULL)
        hand_history_over(e->model, m);
    model *old = entry_unseat(e);
    entry_seat(e, c->shared, m, false);
    c->has_changed = true;
    destroy_aside(c, old);
    return true;
}

/* Sets `kept` if the model stays as it is. */
static bool check_existing(const call *c, const settings *wanted, bool *kept) {
    const model *m = c->entry->model;
    const char *differing = NULL;
    if (!settings_compare(&m->settings, wanted, &differing, c->fault))
        return false;
    bool has_learned = model_examples(m) > 0;
    *kept = differing == NULL && (has_learned || settings_chosen_alike(&m->settings, wanted));
    if (differing == NULL || !has_learned)
        return true;
    return fail(c->fault, FAULT_MODEL_EXISTS,
                "the model %s has already learned with another %s; drop it, or choose another name",
                QUOTE(entry_name(c->entry)), differing);
}

bool lifecycle_create(call *c, const object *given) {
    const model *present = c->entry->model;
    settings wanted;
    if (!settings_merge(&wanted, present ? &present->settings : NULL, given, c->fault))
        return false;
    bool kept = false;
    if (present != NULL && (!check_existing(c, &wanted, &kept) || kept || !allows_destroying(c))) {
        if (kept && model_set_max_fed_bytes(c->entry->model, wanted.max_fed_bytes))
            call_changed(c);
        settings_fini(&wanted);
        return kept;
    }
    model *m = model_create(&wanted, c->fault);
    if (m == NULL)
        return false;
    if (present != NULL && present->notes.size > 0)
        buffer_append(&m->notes, present->notes.data, present->notes.size);
    if (take_memory_for(c, m))
        return install(c, m);
    model_destroy(m);
    return false;
}

static bool save_and_replace(call *c, model *m, const char *undo_tag) {
    entry *e = c->entry;
    bool undoable = e->model != NULL && model_examples(e->model) > 0;
    call_share(c, true);
    producers_fini(&m->producers);
    pending_fini(&m->pending);
    bool is_migrated = model_migrate(m, c->fault);
    call_share(c, false);
    if (!is_migrated || !take_memory_for(c, m) ||
        (undoable && !recording_save(c, span_of(undo_tag), time(NULL)))) {
        destroy_aside(c, m);
        return false;
    }
    if (!install(c, m))
        return false;
    pack_model_mark(c->out, entry_name(e), e->epoch, m->version);
    pack_uint(field(c->out, "examples"), model_examples(m));
    if (undoable)
        pack_text(field(c->out, "undo"), span_of(undo_tag));
    log_line(LOG_NEWS, "replaced the model %s with one of %" PRIu64 " examples", entry_name(e).data,
             model_examples(m));
    /* The records of the whole model take the old one's room in the loan. If this fails, a commit tries
     * again. */
    c->job->awaits_commit = true;
    recording_catch_up(c);
    return true;
}

/* The undo point and the new model share a commit. With the first alone, a resent rollback to that point
 * would find another model there. */
bool lifecycle_replace(call *c, model *m, const char *undo_tag) {
    holdback *both = &c->entry->ledger.holdback;
    journal_hold(&c->shared->journal, both);
    bool ok = save_and_replace(c, m, undo_tag);
    journal_release(&c->shared->journal, &both, 1, NULL);
    return ok;
}

/* What a stream feeds must not depend on this node's flags. */
static model *fresh_default(const call *c) {
    settings flagged;
    if (!settings_merge(&flagged, NULL, c->job->stream.name ? NULL : c->shared->default_settings, c->fault))
        return NULL;
    return model_create(&flagged, c->fault);
}

/* The default model is always there, so dropping it leaves a new one. */
bool lifecycle_drop(call *c) {
    entry *e = c->entry;
    journal *j = &c->shared->journal;
    bool is_default = e == c->shared->default_entry;
    if (!allows_destroying(c))
        return false;
    model *fresh = is_default ? fresh_default(c) : NULL;
    if ((is_default && fresh == NULL) || !ledger_drop(&e->ledger, j, entry_name(e), c->fault)) {
        model_destroy(fresh);
        return false;
    }
    journal_await(j, &e->ledger.holdback, e->waits);
    e->waits = NULL;
    e->rejected = 0;
    e->point_period = 0;
    model *old = entry_unseat(e);
    if (is_default)
        entry_seat(e, c->shared, fresh, false);
    else
        c->shared->model_count--;
    c->has_changed = true;
    destroy_aside(c, old);
    return true;
}
