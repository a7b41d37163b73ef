/* Changing the settings of an entry's model, and of its shadows. */
#include "daemon/engine/lifecycle/lifecycle.h"

#include "daemon/engine/durability/durability.h"

static bool read_wanted(const call *c, const object *given, live_settings *wanted) {
    const settings *present = &c->entry->model->settings;
    *wanted = present->live;
    return live_settings_change(wanted, given, classes_are_binary(&present->classes), c->fault);
}

static bool gives_any(const object *given, const char *const *names) {
    while (*names != NULL && object_get(given, *names) == NULL)
        names++;
    return *names != NULL;
}

/* Settings that `configure` has been given beside the live ones. */
typedef struct {
    bool differs;
    settings wanted;
} adjustment;

static bool plan_adjustment(const call *c, const object *given, const char *const *names, adjustment *out) {
    const settings *present = &c->entry->model->settings;
    const char *differing = NULL;
    if (!gives_any(given, names))
        return true;
    if (!settings_adjust(&out->wanted, present, given, names, c->fault))
        return false;
    bool ok = settings_compare(present, &out->wanted, &differing, c->fault);
    out->differs = ok && differing != NULL;
    if (!out->differs)
        settings_fini(&out->wanted);
    return ok;
}

/* Without `ok` it only releases the plan. A delta has no settings, so replicas must fetch the model again. */
static void end_adjustment(call *c, adjustment *planned, bool ok) {
    if (!planned->differs)
        return;
    if (ok && model_adjust(c->entry->model, &planned->wanted))
        c->entry->epoch = random_id();
    if (ok)
        call_changed(c);
    settings_fini(&planned->wanted);
}

static bool configure_shadow(call *c, void *given) {
    model *m = c->entry->model;
    live_settings wanted;
    if (!read_wanted(c, given, &wanted))
        return false;
    model_fit_live(m, &wanted);
    return model_configure(m, wanted, call_workspace(c)->resources, &(bool){false}, c->fault);
}

static bool adjust_shadow(call *c, void *given) {
    static const char *const followed[] = {FOLLOWED_SETTING_KEYS, NULL};
    adjustment planned = {0};
    bool ok = plan_adjustment(c, given, followed, &planned);
    end_adjustment(c, &planned, ok);
    return ok;
}

bool configuring_apply_live(call *c, const object *given) {
    model *m = c->entry->model;
    live_settings wanted;
    if (!shadow_group_needs_worker(c) || !read_wanted(c, given, &wanted) ||
        !settings_check_live(&m->settings, &wanted, c->fault))
        return false;
    bool forgets = wanted.max_features != m->settings.live.max_features && wanted.max_features > 0 &&
                   wanted.max_features < table_used(model_table(m));
    if (forgets && !undo_save(c, BEFORE_CONFIGURE))
        return false;
    bool changed = false;
    bool ok = model_configure(m, wanted, call_workspace(c)->resources, &changed, c->fault);
    if (changed)
        call_changed(c);
    if (!ok)
        return false;
    for_each_shadow(c, configure_shadow, (void *)given);
    if (forgets)
        pack_text(field(c->out, "undo"), span_of(BEFORE_CONFIGURE));
    return true;
}

static bool changes_expired_label(const model *m, const adjustment *planned) {
    const label *before = settings_silence(&m->settings);
    const label *after = planned->differs ? settings_silence(&planned->wanted) : before;
    return before != NULL && after != NULL ? !label_equal(before, after) : before != after;
}

/* With open classes, a misspelt expired_label would become a new class, learned from nearly every key. */
static bool check_expired_label(const call *c, const settings *wanted) {
    const classes *known = &c->entry->model->settings.classes;
    const label *expired = settings_silence(wanted);
    if (expired == NULL || known->kind != CLASSES_OPEN || classes_count(known) < 2 ||
        classes_find(known, expired) < classes_count(known))
        return true;
    return refuse(
        c->fault,
        "expired_label is none of the model's classes; for a new one, first learn an example of it");
}

/* Keys that were already learned under the former expired_label must go, since a late label could no longer
 * be compared with what they taught. */
static bool expire_presumed_keys(call *c) {
    feedback_call work;
    if (c->entry->feedback == NULL || !keys_begin(c, &work))
        return true;
    bool ok = feedback_expire_presumed(&work, c->fault);
    keys_end(c, &work);
    return ok;
}

bool configuring_apply(call *c, const object *given) {
    static const char *const of_keys[] = {KEY_SETTING_KEYS, NULL};
    static const char *const adjustable[] = {ADJUSTABLE_SETTING_KEYS, NULL};
    if (c->entry->shadowed != NULL && gives_any(given, of_keys))
        return shadows_refuse_key_settings(c);
    adjustment planned = {0};
    bool ok = plan_adjustment(c, given, adjustable, &planned);
    bool has_new_label = ok && changes_expired_label(c->entry->model, &planned);
    ok = ok && (!has_new_label || (check_expired_label(c, &planned.wanted) && call_needs_worker(c))) &&
         configuring_apply_live(c, given) && (!has_new_label || expire_presumed_keys(c));
    end_adjustment(c, &planned, ok);
    if (ok && gives_any(given, adjustable))
        for_each_shadow(c, adjust_shadow, (void *)given);
    return ok;
}

/* An import brings its own settings for keys, unless keys are waiting under settings that a user chose. */
static bool keeps_key_settings(const entry *e, bool is_import) {
    const settings *present = &e->model->settings;
    if (!is_import || e->shadowed != NULL)
        return true;
    bool has_terms = settings_is_chosen(present, &setting_key_seconds) ||
                     settings_is_chosen(present, present->task->silence);
    return has_terms && feedback_waiting(e->feedback) + feedback_held(e->feedback) > 0;
}

/* The successor inherits the settings for keys, those for decisions, and feature_names. But an import keeps
 * its own decisions if the present model has none, and keeps feature_names off if it has them off. An import
 * into a shadow inherits all that the shadow had from its model. A model of a stream must stay as the other
 * nodes have it. */
bool configuring_hand_over(call *c, model *successor, bool is_shadows_own, arrival how, lost_settings *lost) {
    const model *present = c->entry->model;
    bool is_import = how == BY_IMPORT;
    if (present == NULL || origin_is_set(&successor->origin))
        return true;
    if (keeps_key_settings(c->entry, is_import) &&
        !settings_take_keys(&successor->settings, &present->settings, c->fault))
        return false;
    const live_settings *of_name = &present->settings.live;
    live_settings wanted = successor->settings.live;
    if (!is_import || is_shadows_own || live_settings_decide(of_name))
        wanted = model_adopt_decisions(successor, &present->settings, &lost->decisions);
    if (is_shadows_own && is_import)
        wanted.max_features = of_name->max_features;
    wanted.hides_names = of_name->hides_names || (is_import && successor->settings.live.hides_names);
    lost->names = wanted.hides_names && !of_name->hides_names;
    return model_configure(successor, wanted, call_resources(c), &(bool){false}, c->fault);
}

static live_settings under_name_of(const model *m, const model *other) {
    live_settings wanted = model_adopt_decisions(m, &other->settings, &(bool){false});
    wanted.hides_names = other->settings.live.hides_names;
    return wanted;
}

bool configuring_swap(call *c, model *shadow) {
    model *serving = c->entry->model;
    live_settings of_shadow = under_name_of(shadow, serving);
    live_settings of_serving = under_name_of(serving, shadow);
    return settings_take_keys(&shadow->settings, &serving->settings, c->fault) &&
           model_configure(shadow, of_shadow, call_resources(c), &(bool){false}, c->fault) &&
           model_configure(serving, of_serving, call_resources(c), &(bool){false}, c->fault);
}
