#include "daemon/engine/lifecycle/dropping.h"

#include "daemon/engine/catalog/shadow_group.h"
#include "daemon/engine/durability/recording.h"
#include "daemon/engine/durability/saving.h"
#include "daemon/engine/lifecycle/install.h"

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
