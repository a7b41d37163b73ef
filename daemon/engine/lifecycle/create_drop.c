/* Creating and dropping the model of an entry. */
#include "daemon/engine/lifecycle/lifecycle.h"

#include "daemon/engine/durability/durability.h"

/* Sets `kept` if the model stays as it is. */
static bool check_existing(const call *c, const settings *wanted, bool *kept) {
    static const char *const adjustable[] = {ADJUSTABLE_SETTING_KEYS, NULL};
    const model *m = c->entry->model;
    const char *differing = NULL;
    if (!settings_compare(&m->settings, wanted, &differing, c->fault))
        return false;
    bool has_learned = model_examples(m) > 0;
    *kept = differing == NULL && (has_learned || settings_chosen_alike(&m->settings, wanted));
    if (differing == NULL || !has_learned)
        return true;
    return fail(c->fault, FAULT_MODEL_EXISTS, "the model %s has already learned with another %s; %s",
                QUOTE(entry_name(c->entry)), differing,
                is_among(differing, adjustable) ? "change that with configure"
                                                : "drop it, or choose another name");
}

static bool merge_settings(call *c, const object *given, settings *wanted) {
    const model *present = c->entry->model;
    if (c->entry->shadowed != NULL || object_get_filled(given, setting_shadows.name) != NULL)
        return shadows_merge_settings(c, given, wanted);
    return settings_merge(wanted, present ? &present->settings : NULL, given, c->fault);
}

bool create_model(call *c, const object *given) {
    const model *present = c->entry->model;
    settings wanted;
    if (!shadow_group_needs_worker(c) || !merge_settings(c, given, &wanted))
        return false;
    bool kept = false;
    if (present != NULL && (!check_existing(c, &wanted, &kept) || kept || !install_allows_destroying(c))) {
        kept = kept && configuring_apply_live(c, given);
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
    if (install_check_shadows(c, m) && install_take_memory(c, m))
        return install_model(c, m);
    model_destroy(m);
    return false;
}

/* A model that a stream feeds must not depend on this node's flags. */
static model *fresh_default(const call *c) {
    settings flagged;
    if (!settings_merge(&flagged, NULL, c->job->stream.name ? NULL : c->shared->default_settings, c->fault))
        return NULL;
    flagged.shadows[0] = '\0';
    return model_create(&flagged, c->fault);
}

/* The default model is always there, so dropping it leaves a new one. */
static bool drop_alone(call *c) {
    entry *e = c->entry;
    journal *j = &c->shared->journal;
    bool is_default = e == c->shared->default_entry;
    if (!install_allows_destroying(c))
        return false;
    DICT_EACH (point, p, &e->ledger.points)
        if (!saving_delete_shadow_points(c, p))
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
    e->may_store_names = false;
    entry_drop_keys(e);
    shadow_unlink(e);
    model *old = entry_detach_model(e);
    if (is_default)
        entry_attach_model(e, c->shared, fresh, false);
    else
        c->shared->model_count--;
    c->has_changed = true;
    install_destroy_model(c, old);
    return true;
}

/* Its shadows stay, and go on if a model of its name comes again. Replies that waited for the model now wait
 * for this commit, so it must hold what the shadows learned from the same messages. */
bool drop_model(call *c) {
    if (!shadow_group_needs_worker(c))
        return false;
    shared_commit commit = shared_commit_begin(c);
    bool ok = drop_alone(c);
    if (ok && c->entry->shadow_count > 0) {
        install_realign_shadows(c);
        recording_catch_up(c); /* if this fails, a commit tries again */
    }
    shared_commit_end(c, &commit);
    return ok;
}
