/* The steps by which a model takes another's place in an entry. Create, replace and drop share them. */
#include "daemon/engine/lifecycle/lifecycle.h"

#include "daemon/base/log.h"
#include "daemon/migrations/migrations.h"
#include "daemon/models/edits/shadowing.h"

enum { FREED_BYTES_PER_WORK = 16 };

void install_destroy_model(call *c, model *m) {
    if (m == NULL)
        return;
    call_allow_reads(c, true);
    model_destroy(m);
    call_allow_reads(c, false);
}

bool install_allows_destroying(call *c) {
    const model *m = c->entry->model;
    return m == NULL ||
           pace_allows(&c->pace, (model_bytes(m) + feedback_bytes(c->entry->feedback)) / FREED_BYTES_PER_WORK,
                       c->fault);
}

bool install_take_memory(call *c, const model *m) {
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

/* A model with open classes may have seen more of them than the other. */
static bool scores_mean_the_same(const classes *a, const classes *b) {
    for (size_t k = 0; k < size_min(classes_count(a), classes_count(b)); k++)
        if (!label_equal(classes_label(a, k), classes_label(b, k)))
            return false;
    return classes_are_binary(a) == classes_are_binary(b);
}

/* A key has a row for the model and one for each shadow. Any that was made with the successor's bits will do,
 * as when a rollback undoes a promotion. */
static bool can_read_keys(const entry *e, const model *successor) {
    if (settings_have_offers(&e->model->settings) != settings_have_offers(&successor->settings))
        return false;
    unsigned bits = successor->settings.features.bits;
    bool has_parts = e->model->settings.features.bits == bits;
    for (size_t i = 0; i < e->shadow_count; i++)
        has_parts |= e->shadows[i]->model->settings.features.bits == bits;
    return has_parts;
}

/* Waiting keys pass to the successor, unless it cannot read their rows. Labels that wait to be learned are
 * dropped if it has another task. */
static void hand_keys_over(call *c, const model *successor) {
    entry *e = c->entry;
    feedback_call work;
    if (e->feedback == NULL)
        return;
    if (!can_read_keys(e, successor)) {
        feedback_forget_all(e->feedback);
    } else if (successor->settings.task != e->model->settings.task && keys_begin(c, &work)) {
        if (!feedback_relabel(&work, NULL, NULL, c->fault))
            feedback_forget_all(e->feedback);
    }
}

/* The producers' positions pass to the successor, so that an acknowledged message stays a duplicate after a
 * rollback. So does the serial, by which waiting keys' scores count in the model's quality, unless the
 * successor has its own from a restore point, or its scores mean something else. */
static void hand_history_over(call *c, model *to) {
    model *from = c->entry->model;
    model_table(to)->usage.forgotten = model_table(from)->usage.forgotten;
    to->version = from->version + 1;
    to->learned_here = from->learned_here;
    to->producers = from->producers;
    from->producers = (producers){0};
    if (to->serial == 0 && to->settings.task == from->settings.task &&
        feature_settings_equal(&from->settings.features, &to->settings.features) &&
        scores_mean_the_same(&from->settings.classes, &to->settings.classes))
        to->serial = from->serial;
    hand_keys_over(c, to);
}

/* An export or a restore point of an earlier release may hold rewards. */
static void take_former_feedback(call *c) {
    model *m = c->entry->model;
    feedback_call work;
    if (has_held_rewards(m) &&
        !(keys_begin(c, &work) && migrate_held_rewards(work.feedback, m, work.now_ms, c->fault)))
        call_reject(c);
    model_drop_former(m);
}

bool install_alone(call *c, model *m) {
    entry *e = c->entry;
    if (e->model == NULL && !count_new_model(c)) {
        model_destroy(m);
        return false;
    }
    m->version = 0;
    if (e->model != NULL)
        hand_history_over(c, m);
    model *old = entry_detach_model(e);
    entry_attach_model(e, c->shared, m, false);
    take_former_feedback(c);
    c->has_changed = true;
    install_destroy_model(c, old);
    return true;
}

bool install_realign_shadow(call *c, void *) {
    const model *shadowed = c->entry->shadowed->model;
    if (shadowed != NULL && !settings_have_same_targets(&c->entry->model->settings, &shadowed->settings)) {
        model *blank = shadowing_start_afresh(c->entry->model, shadowed, c->fault);
        if (blank == NULL || !install_alone(c, blank))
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

void install_realign_shadows(call *c) {
    for (size_t i = 0; i < c->entry->shadow_count; i++)
        c->entry->shadows[i]->model->trial.standing = SHADOW_UNTRIED;
    for_each_shadow(c, install_realign_shadow, NULL);
}

bool install_model(call *c, model *m) {
    bool is_new_shadow = settings_are_shadow(&m->settings) && c->entry->shadowed == NULL;
    if (!install_alone(c, m))
        return false;
    if (is_new_shadow && c->entry->feedback != NULL)
        feedback_forget_all(c->entry->feedback);
    if (is_new_shadow)
        shadow_link(c->entry, c->job->shadowed);
    if (c->entry->shadowed != NULL)
        install_realign_shadow(c, NULL);
    install_realign_shadows(c);
    return true;
}

bool install_check_shadows(const call *c, const model *m) {
    if (c->entry->shadow_count == 0 || !settings_have_offers(&m->settings))
        return true;
    return refuse(c->fault, "a model that chooses can have no shadows; first drop those of %s",
                  QUOTE(entry_name(c->entry)));
}
