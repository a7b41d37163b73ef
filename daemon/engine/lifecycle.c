#include "daemon/engine/lifecycle.h"

#include "daemon/base/log.h"
#include "daemon/engine/configuring.h"
#include "daemon/engine/keys.h"
#include "daemon/engine/recording.h"
#include "daemon/engine/saving.h"
#include "daemon/engine/shadows.h"
#include "daemon/engine/undo.h"
#include "daemon/migrations/keys.h"
#include "daemon/migrations/settings.h"
#include "daemon/models/edits/shadowing.h"
#include "proto/examples/common_settings.h"

#include <inttypes.h>
#include <stdio.h>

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
           pace_allows(&c->pace, (model_bytes(m) + feedback_bytes(c->entry->feedback)) / FREED_BYTES_PER_WORK,
                       c->fault);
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

/* An open model may have met more classes than the other. */
static bool scores_mean_the_same(const classes *a, const classes *b) {
    for (size_t k = 0; k < size_min(classes_count(a), classes_count(b)); k++)
        if (!label_equal(classes_label(a, k), classes_label(b, k)))
            return false;
    return classes_are_binary(a) == classes_are_binary(b) && classes_are_numbers(a) == classes_are_numbers(b);
}

/* A shadow's part in a key may suit the successor, as when a rollback undoes a promotion. */
static bool can_read_keys(const entry *e, const model *successor) {
    if (settings_choose_actions(&e->model->settings) != settings_choose_actions(&successor->settings))
        return false;
    unsigned bits = successor->settings.features.bits;
    bool has_parts = e->model->settings.features.bits == bits;
    for (size_t i = 0; i < e->shadow_count; i++)
        has_parts |= e->shadows[i]->model->settings.features.bits == bits;
    return has_parts;
}

/* Keys belong to the name, and stay unless the successor cannot read them. A label that is held is of no use
 * to another task. */
static void hand_keys_over(call *c, const model *successor) {
    entry *e = c->entry;
    feedback_call work;
    if (e->feedback == NULL)
        return;
    if (!can_read_keys(e, successor)) {
        feedback_forget_all(e->feedback);
    } else if (settings_task(&successor->settings) != settings_task(&e->model->settings) &&
               keys_begin(c, &work)) {
        if (!feedback_relabel(&work, NULL, NULL, c->fault))
            feedback_forget_all(e->feedback);
    }
}

/* Positions belong to the name: a message that was acknowledged stays a duplicate after a rollback. A model
 * from a restore point has a serial of its own. Any other is judged by its predecessor's scores, if those
 * mean the same. */
static void hand_history_over(call *c, model *to) {
    model *from = c->entry->model;
    to->estimator.table.usage.forgotten = from->estimator.table.usage.forgotten;
    to->version = from->version + 1;
    to->learned_here = from->learned_here;
    to->producers = from->producers;
    from->producers = (producers){0};
    if (to->serial == 0 && feature_settings_equal(&from->settings.features, &to->settings.features) &&
        scores_mean_the_same(&from->settings.classes, &to->settings.classes))
        to->serial = from->serial;
    hand_keys_over(c, to);
}

/* An export or a restore point of an earlier release may hold rewards. */
static void take_former_feedback(call *c) {
    model *m = c->entry->model;
    feedback_call work;
    if (m->former.held_count > 0 &&
        !(keys_begin(c, &work) && migrate_held_rewards(work.feedback, m, work.now_ms, c->fault)))
        call_reject(c);
    former_feedback_fini(&m->former);
}

/* Its memory must have been taken. Takes `m` over, even if it fails. */
static bool seat_in_place(call *c, model *m) {
    entry *e = c->entry;
    if (e->model == NULL && !count_new_model(c)) {
        model_destroy(m);
        return false;
    }
    m->version = 0;
    if (e->model != NULL)
        hand_history_over(c, m);
    model *old = entry_unseat(e);
    entry_seat(e, c->shared, m, false);
    take_former_feedback(c);
    c->has_changed = true;
    destroy_aside(c, old);
    return true;
}

/* A shadow whose model has got other classes starts again from nothing. */
static bool realign_shadow(call *c, void *context) {
    (void)context;
    const model *shadowed = c->entry->shadowed->model;
    if (shadowed != NULL &&
        !classes_same_setting(&c->entry->model->settings.classes, &shadowed->settings.classes)) {
        model *blank = shadowing_start_afresh(c->entry->model, shadowed, c->fault);
        if (blank == NULL || !seat_in_place(c, blank))
            return false;
        log_line(LOG_CAUTION, "the shadow %s starts again from nothing, since %s has other classes now",
                 entry_name(c->entry).data, entry_name(c->entry->shadowed).data);
    }
    model *m = c->entry->model;
    bool reads_otherwise = false;
    bool ok = shadowed == NULL ||
              shadowing_follow_annotations(m, shadowed, &(role_table){0}, &reads_otherwise, c->fault);
    if (reads_otherwise)
        c->entry->epoch = random_id();
    shadowing_begin_trial(m, shadowed);
    return ok;
}

void lifecycle_realign_shadows(call *c) {
    for (size_t i = 0; i < c->entry->shadow_count; i++)
        c->entry->shadows[i]->model->trial.standing = SHADOW_UNTRIED;
    family_each_shadow(c, realign_shadow, NULL);
}

static bool install(call *c, model *m) {
    bool is_new_shadow = settings_are_shadow(&m->settings) && c->entry->shadowed == NULL;
    if (!seat_in_place(c, m))
        return false;
    if (is_new_shadow && c->entry->feedback != NULL)
        feedback_forget_all(c->entry->feedback);
    if (is_new_shadow)
        family_link(c->entry, c->job->shadowed);
    if (c->entry->shadowed != NULL)
        realign_shadow(c, NULL);
    lifecycle_realign_shadows(c);
    return true;
}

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

static bool check_shadows_can_stay(const call *c, const model *m) {
    if (c->entry->shadow_count == 0 || !settings_choose_actions(&m->settings))
        return true;
    return refuse(c->fault, "a model that chooses can have no shadows; first drop those of %s",
                  QUOTE(entry_name(c->entry)));
}

bool lifecycle_create(call *c, const object *given) {
    const model *present = c->entry->model;
    settings wanted;
    if (!family_needs_worker(c) || !merge_settings(c, given, &wanted))
        return false;
    bool kept = false;
    if (present != NULL && (!check_existing(c, &wanted, &kept) || kept || !allows_destroying(c))) {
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
    if (check_shadows_can_stay(c, m) && take_memory_for(c, m))
        return install(c, m);
    model_destroy(m);
    return false;
}

/* Whose shadow a model is belongs to its name. */
static bool take_role(const call *c, model *m) {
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
    call_share(c, true);
    producers_fini(&m->producers);
    bool is_migrated = migrate_settings(m, c->fault) && migrate_check_held_rewards(m, c->fault);
    call_share(c, false);
    if (!is_migrated || !check_shadows_can_stay(c, m))
        return false;
    return take_role(c, m) && configuring_hand_over(c, m, is_shadows_own, how, lost) && take_memory_for(c, m);
}

static bool seat_restored_shadow(call *c, void *context) {
    restored_shadows *restored = context;
    model **m = &restored->models[family_place(c->entry)];
    if (*m == NULL || !make_ready(c, *m, false, BY_ROLLBACK, &(lost_settings){0}))
        return *m == NULL;
    model *taken = *m;
    *m = NULL;
    return seat_in_place(c, taken);
}

/* Shadows that go back with the model keep their standing, so a promotion that is sent again stays a
 * duplicate.
 */
static bool install_with_shadows(call *c, model *m, restored_shadows *restored) {
    if (restored == NULL || c->entry->shadow_count == 0)
        return install(c, m);
    if (!seat_in_place(c, m))
        return false;
    family_each_shadow(c, seat_restored_shadow, restored);
    family_each_shadow(c, realign_shadow, NULL);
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
        destroy_aside(c, m);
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
bool lifecycle_replace(call *c, model *m, restored_shadows *restored) {
    family_group group = family_begin_group(c);
    bool ok = save_and_replace(c, m, restored);
    family_end_group(c, &group);
    return ok;
}

/* What a stream feeds must not depend on this node's flags. */
static model *fresh_default(const call *c) {
    settings flagged;
    if (!settings_merge(&flagged, NULL, c->job->stream.name ? NULL : c->shared->default_settings, c->fault))
        return NULL;
    flagged.shadows[0] = '\0';
    return model_create(&flagged, c->fault);
}

/* The default model is always there, so dropping it leaves a new one. */
static bool drop_model(call *c) {
    entry *e = c->entry;
    journal *j = &c->shared->journal;
    bool is_default = e == c->shared->default_entry;
    if (!allows_destroying(c))
        return false;
    DICT_EACH (point, p, &e->ledger.points)
        if (!saving_delete_twins(c, p))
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
    keys_drop(e);
    family_unlink(e);
    model *old = entry_unseat(e);
    if (is_default)
        entry_seat(e, c->shared, fresh, false);
    else
        c->shared->model_count--;
    c->has_changed = true;
    destroy_aside(c, old);
    return true;
}

/* Its shadows stay, and go on if a model of its name comes again. Replies that waited for the model now wait
 * for this commit, so it must hold what the shadows learned from the same messages. */
bool lifecycle_drop(call *c) {
    if (!family_needs_worker(c))
        return false;
    family_group group = family_begin_group(c);
    bool ok = drop_model(c);
    if (ok && c->entry->shadow_count > 0) {
        lifecycle_realign_shadows(c);
        recording_catch_up(c); /* if this fails, a commit tries again */
    }
    family_end_group(c, &group);
    return ok;
}
