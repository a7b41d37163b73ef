/* Replacing the model of an entry, in a rollback or an import. */
#include "daemon/engine/lifecycle/lifecycle.h"

#include "daemon/base/log.h"
#include "daemon/engine/durability/durability.h"
#include "daemon/migrations/migrations.h"
#include "daemon/models/edits/shadowing.h"

#include <inttypes.h>
#include <stdio.h>

/* The new model shadows whatever the entry's did, whatever its export or restore point says. */
static bool inherit_shadowing(const call *c, model *m) {
    const entry *shadowed = c->entry->shadowed;
    snprintf(m->settings.shadows, sizeof m->settings.shadows, "%s",
             shadowed ? entry_name(shadowed).data : "");
    m->trial = (shadow_trial){.standing = shadowed ? m->trial.standing : SHADOW_UNTRIED};
    return shadowed == NULL || shadowed->model == NULL ||
           shadowing_check(&m->settings, &shadowed->model->settings, c->fault);
}

static bool make_ready(call *c, model *m, bool is_shadows_own, arrival how, lost_settings *lost) {
    if (!span_is(entry_name(c->entry), m->origin.model))
        m->origin = (origin){0};
    lineage_fork(&m->lineage, model_examples(m), random_id(), how);
    call_allow_reads(c, true);
    producers_fini(&m->producers);
    bool is_migrated = migrate_settings(m, c->fault) && migrate_check_held_rewards(m, c->fault);
    call_allow_reads(c, false);
    if (!is_migrated || !install_check_shadows(c, m))
        return false;
    return inherit_shadowing(c, m) && configuring_hand_over(c, m, is_shadows_own, how, lost) &&
           install_take_memory(c, m);
}

static bool install_restored_shadow(call *c, void *context) {
    restored_shadows *restored = context;
    model **m = &restored->models[shadow_index(c->entry)];
    if (*m == NULL || !make_ready(c, *m, false, BY_ROLLBACK, &(lost_settings){0}))
        return *m == NULL;
    model *taken = *m;
    *m = NULL;
    return install_alone(c, taken);
}

/* Shadows that go back with the model keep their standing, so a promotion that is sent again stays a
 * duplicate. */
static bool install_with_shadows(call *c, model *m, restored_shadows *restored) {
    if (restored == NULL || c->entry->shadow_count == 0)
        return install_model(c, m);
    if (!install_alone(c, m))
        return false;
    for_each_shadow(c, install_restored_shadow, restored);
    for_each_shadow(c, install_realign_shadow, NULL);
    return true;
}

/* A request that is sent again finds the models as it left them, and must leave its undo point alone. */
static bool is_repeat(const entry *e, const model *m, const restored_shadows *restored, arrival how) {
    for (size_t i = 0; restored != NULL && i < e->shadow_count; i++)
        if (restored->models[i] != NULL &&
            !place_has_same_learning(model_place(restored->models[i]), model_place(e->shadows[i]->model)))
            return false;
    return place_equal(model_place(m), model_place(e->model)) &&
           lineage_has_just_arrived(&e->model->lineage, model_examples(e->model), how);
}

static void pack_warnings(bool undoes_replacement, lost_settings lost, fields *out) {
    const char *warnings[3];
    size_t count = 0;
    if (undoes_replacement)
        warnings[count++] =
            "the model that was serving did not descend from this point, as after a promotion or "
            "an import; it is kept as " BEFORE_ROLLBACK;
    if (lost.decisions)
        warnings[count++] =
            "this model cannot decide as the one before it did, so threshold, abstain_below or "
            "min_precision has been lifted";
    if (lost.names)
        warnings[count++] = "the export has feature_names off, so the names of features have been erased";
    if (count > 0)
        pack_array(field(out, "warnings"), count);
    for (size_t i = 0; i < count; i++)
        pack_text(out->out, span_of(warnings[i]));
}

static bool save_and_replace(call *c, model *m, restored_shadows *restored) {
    entry *e = c->entry;
    arrival how = restored != NULL ? BY_ROLLBACK : BY_IMPORT;
    const char *undo_tag = how == BY_ROLLBACK ? BEFORE_ROLLBACK : BEFORE_IMPORT;
    bool has_learned = e->model != NULL && model_examples(e->model) > 0;
    bool undoes_replacement = has_learned && how == BY_ROLLBACK && m->lineage.root != e->model->lineage.root;
    bool saves = has_learned && !is_repeat(e, m, restored, how);
    lost_settings lost = {0};
    if (!make_ready(c, m, e->shadowed != NULL, how, &lost) || (saves && !undo_save(c, undo_tag))) {
        install_destroy_model(c, m);
        return false;
    }
    if (!install_with_shadows(c, m, restored))
        return false;
    pack_model_mark(c->out, entry_name(e), e->epoch, m->version);
    pack_uint(field(c->out, "examples"), model_examples(m));
    if (has_learned && dict_find(&e->ledger.points, span_of(undo_tag)) != NULL)
        pack_text(field(c->out, "undo"), span_of(undo_tag));
    pack_warnings(undoes_replacement, lost, c->out);
    log_line(LOG_NEWS, "replaced the model %s with one of %" PRIu64 " examples", entry_name(e).data,
             model_examples(m));
    /* The records of the whole model take the old one's room in the temporary account. If this fails, a
     * commit tries again. */
    c->job->awaits_commit = true;
    recording_catch_up(c);
    return true;
}

/* The undo point and the new model share a commit. With the first alone, a resent rollback to that point
 * would find another model there. */
bool replace_model(call *c, model *m, restored_shadows *restored) {
    shared_commit commit = shared_commit_begin(c);
    bool ok = save_and_replace(c, m, restored);
    shared_commit_end(c, &commit);
    return ok;
}
