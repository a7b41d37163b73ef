#include "daemon/models/edits/shadowing.h"

bool shadowing_check(const settings *shadow, const settings *shadowed, fault *f) {
    if (settings_are_shadow(shadowed))
        return refuse(f, "the model %s is a shadow itself", QUOTE(span_of(shadow->shadows)));
    if (settings_have_offers(shadowed))
        return refuse(f,
                      "the model %s chooses, and a shadow would not see the rewards of its own choices; "
                      "compare the two with percept eval on logged decisions",
                      QUOTE(span_of(shadow->shadows)));
    if (!settings_have_same_targets(shadow, shadowed))
        return refuse(f, "a shadow must have the task and the classes of the model that it shadows, %s",
                      QUOTE(span_of(shadow->shadows)));
    return true;
}

/* A shadow's algorithm may not be able to do another task, and nothing that it chose need suit that. */
static void take_other_task(settings *base, const model *shadowed) {
    base->task = shadowed->settings.task;
    base->algorithm = shadowed->settings.algorithm;
    base->parameters = shadowed->settings.parameters;
    base->chosen = shadowed->settings.chosen;
    memcpy(base->task_values, shadowed->settings.task_values, sizeof base->task_values);
    base->live =
        (live_settings){.max_features = base->live.max_features, .hides_names = base->live.hides_names};
}

/* The settings borrow the other's classes while they are copied. A threshold may not suit those. */
model *shadowing_start_afresh(const model *shadow, const model *shadowed, fault *f) {
    settings base = shadow->settings;
    base.classes = shadowed->settings.classes;
    base.silence = shadowed->settings.silence;
    base.live.decision.threshold = 0;
    if (shadowed->settings.task != shadow->settings.task)
        take_other_task(&base, shadowed);
    settings copy;
    if (!settings_merge(&copy, &base, NULL, f))
        return NULL;
    model *m = model_create(&copy, f);
    if (m != NULL)
        m->origin = shadow->origin;
    return m;
}

static bool follow_roles(role_table *own, const role_table *now, const role_table *before, bool *changed,
                         fault *f) {
    DICT_EACH (named_role, wanted, &now->by_name) {
        const named_role *present = roles_find(own, wanted->hash);
        const named_role *earlier = roles_find(before, wanted->hash);
        bool follows = present == NULL || (earlier != NULL && roles_equal(present->role, earlier->role));
        if (!follows || (present != NULL && roles_equal(present->role, wanted->role)))
            continue;
        *changed = true;
        if (!roles_put(own, dict_key(wanted), wanted->role, true, f))
            return false;
    }
    return true;
}

static bool follow_absent(absent_words *own, const absent_words *wanted, bool *changed, fault *f) {
    SCOPED(absent_fini) absent_words copy = {.is_given = wanted->is_given};
    bool ok = true;
    *changed |= own->is_given != wanted->is_given || dict_count(&own->words) != dict_count(&wanted->words);
    DICT_EACH (char, word, &wanted->words) {
        *changed |= dict_find(&own->words, dict_key(word)) == NULL;
        ok = ok && absent_add(&copy, dict_key(word), f);
    }
    if (ok)
        SWAP(*own, copy);

    return ok;
}

bool shadowing_follow_annotations(model *shadow, const model *shadowed, const role_table *before,
                                  bool *reads_otherwise, fault *f) {
    feature_settings *own = &shadow->settings.features;
    const feature_settings *other = &shadowed->settings.features;
    shadow->edits++;
    buffer_clear(&shadow->notes);
    if (shadowed->notes.size > 0 &&
        !buffer_append(&shadow->notes, shadowed->notes.data, shadowed->notes.size))
        return fail_memory(f);
    return follow_roles(&own->roles, &other->roles, before, reads_otherwise, f) &&
           follow_absent(&own->absent, &other->absent, reads_otherwise, f);
}

void shadowing_begin_trial(model *shadow, const model *shadowed) {
    bool by_brier = shadow->settings.algorithm->gives_probabilities && shadowed != NULL &&
                    shadowed->settings.algorithm->gives_probabilities;
    shadow->trial.comparison = (comparison){.measure = by_brier ? BY_BRIER : BY_ERROR};
    if (!settings_have_classes(&shadow->settings))
        shadow->trial.comparison.measure = BY_SQUARED_ERROR;
}

bool shadowing_check_promotion(const model *shadow, const model *shadowed, fault *f) {
    if (!shadowing_check(&shadow->settings, &shadowed->settings, f))
        return false;
    if (model_examples(shadow) == 0 && model_examples(shadowed) > 0)
        return refuse(f, "the shadow has learned nothing yet, so it cannot take the place of %s",
                      QUOTE(span_of(shadow->settings.shadows)));
    if (live_settings_decide(&shadowed->settings.live) && !shadow->settings.algorithm->gives_probabilities)
        return refuse(f,
                      "the shadow gives no probabilities, so it cannot decide as %s does; first lift that "
                      "model's threshold, abstain_below and min_precision",
                      QUOTE(span_of(shadow->settings.shadows)));
    return true;
}

void shadowing_swap(model *shadow, model *shadowed) {
    settings *a = &shadow->settings;
    settings *b = &shadowed->settings;
    memcpy(b->shadows, a->shadows, sizeof b->shadows);
    a->shadows[0] = '\0';
    SWAP(shadow->version, shadowed->version);
    SWAP(shadow->learned_here, shadowed->learned_here);
    SWAP(model_table(shadow)->usage.forgotten, model_table(shadowed)->usage.forgotten);
    SWAP(shadow->origin, shadowed->origin);
    SWAP(shadow->producers, shadowed->producers);
    SWAP(shadow->profile, shadowed->profile);
    profile_recount(shadow->profile, model_examples(shadowed), model_examples(shadow));
    shadow->version++;
    shadowed->version++;
    shadow->trial = shadowed->trial = (shadow_trial){0};
}
