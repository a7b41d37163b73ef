#include "daemon/models/settings/settings.h"

const setting *settings_find_common(span name) {
    const setting *const *s = common_settings;
    while (*s != NULL && !span_is(name, (*s)->name))
        s++;
    return *s;
}

const setting *settings_find(span name) {
    const setting *found = settings_find_common(name);
    for (const learner *const *l = learners; found == NULL && *l != NULL; l++)
        found = learner_parameter(learner_fullest(*l), name);
    return found;
}

bool settings_has(span name) {
    return settings_find(name) != NULL;
}

const setting *settings_next(setting_walk *w) {
    if (common_settings[w->common] != NULL)
        return common_settings[w->common++];
    for (; learners[w->learner] != NULL; w->learner++, w->parameter = 0) {
        const learner *l = learner_fullest(learners[w->learner]);
        while (w->parameter < learner_parameter_count(l)) {
            const setting *s = &l->parameters[w->parameter++];
            if (settings_find(span_of(s->name)) == s)
                return s;
        }
    }
    return NULL;
}

static const setting *chosen_at(const settings *s, size_t i) {
    return BUFFER_ITEMS(&s->chosen, const setting *)[i];
}

static size_t chosen_count(const settings *s) {
    return BUFFER_COUNT(&s->chosen, const setting *);
}

bool settings_is_chosen(const settings *s, const setting *which) {
    for (size_t i = 0; i < chosen_count(s); i++)
        if (chosen_at(s, i) == which)
            return true;
    return false;
}

bool settings_choose(settings *s, const setting *which, fault *f) {
    return buffer_append(&s->chosen, &which, sizeof(const setting *)) || fail_memory(f);
}

bool settings_read_algorithm(settings *s, const object *map, fault *f) {
    const object *given = object_get(map, setting_algorithm.name);
    static const char *const abilities[] = {[TASK_CLASSIFY] = "",
                                            [TASK_REGRESS] = ", which can predict numbers",
                                            [TASK_CHOOSE] = ", which can choose"};
    task_kind task = settings_task(s);
    span name = span_of(setting_algorithm.default_text);
    if (given != NULL && !read_text(given, setting_algorithm.name, &name, f))
        return false;
    s->learner = learner_find(name);
    if (s->learner != NULL)
        s->learner = learner_for_task(s->learner, task);
    if (s->learner != NULL)
        return true;
    buffer known = {0};
    for (const learner *const *l = learners; *l != NULL; l++)
        if (learner_for_task(*l, task) != NULL)
            buffer_printf(&known, "%s%s", known.size > 0 ? ", " : "", (*l)->name);
    fault_set(f, FAULT_BAD_REQUEST, "algorithm %s is not one of %s%s", QUOTE(name), buffer_text(&known),
              abilities[task]);
    buffer_fini(&known);
    return false;
}

static bool read_expired_label(settings *s, const object *map, fault *f) {
    const object *given = object_get(map, setting_expired_label.name);
    label y = {0};
    s->expired_label.kind = CLASSES_NAMED;
    if (settings_choose_actions(s))
        return setting_read(&setting_default_reward, map, &y.amount, f) &&
               classes_add(&s->expired_label, &y, f);
    if (given == NULL)
        return true;
    if (!(settings_regress(s) ? label_read_amount : label_read)(given, setting_expired_label.name, &y, f))
        return false;
    if (!settings_regress(s) && !classes_check(&s->classes, &y, f))
        return fail_at(f, "%s: ", setting_expired_label.name);
    return classes_add(&s->expired_label, &y, f);
}

static bool read_feedback_values(settings *s, const object *map, fault *f) {
    double window = 0;
    double key_bytes = 0;
    if (!setting_read(&setting_window, map, &window, f) ||
        !setting_read(&setting_key_seconds, map, &s->key_seconds, f) ||
        !setting_read(&setting_key_bytes, map, &key_bytes, f))
        return false;
    if (!setting_read(&setting_max_fed_bytes, map, &s->max_fed_bytes, f))
        return false;
    s->window = (uint64_t)window;
    s->key_bytes = (uint64_t)key_bytes;
    return read_expired_label(s, map, f);
}

static bool read_parameters(settings *s, const object *map, fault *f) {
    const learner *l = s->learner;
    if (!buffer_grow_zeroed(&s->parameters, learner_parameter_count(l) * sizeof(double)))
        return fail_memory(f);
    double *values = BUFFER_ITEMS(&s->parameters, double);
    for (size_t i = 0; i < learner_parameter_count(l); i++)
        if (!setting_read(&l->parameters[i], map, &values[i], f))
            return false;
    return l->check == NULL || l->check(s->lambda, values, f);
}

bool settings_check_live(const settings *s, const live_settings *live, fault *f) {
    if (live_settings_decide(live) && settings_task(s) != TASK_CLASSIFY)
        return refuse(f, "threshold, abstain_below and min_precision are for classes, and the task is %s",
                      setting_task.words[settings_task(s)]);
    if (live_settings_decide(live) && !s->learner->gives_probabilities)
        return refuse(f,
                      "threshold, abstain_below and min_precision need an algorithm that gives "
                      "probabilities, such as auto, and %s gives none",
                      s->learner->name);
    if (live->decision.threshold > 0 && !classes_are_binary(&s->classes))
        return refuse(f, "threshold is for a model of two listed classes; this one can have abstain_below or "
                         "min_precision");
    return true;
}

bool settings_read_shadows(settings *s, const object *map, fault *f) {
    const object *given = object_get_filled(map, setting_shadows.name);
    return given == NULL || read_name_into(given, setting_shadows.name, s->shadows, f);
}

static bool read_task(settings *s, const object *map, fault *f) {
    double which = 0;
    if (!setting_read(&setting_task, map, &which, f) ||
        !setting_read(&setting_interval, map, &s->interval, f))
        return false;
    if (which == TASK_CLASSIFY)
        return classes_read(&s->classes, object_get(map, setting_classes.name), f);
    s->classes.kind = which == TASK_CHOOSE ? CLASSES_REWARDS : CLASSES_NUMBERS;
    double seed = 0;
    bool ok = setting_read(&setting_seed, map, &seed, f);
    s->seed = (uint64_t)seed;
    return ok;
}

bool settings_read_values(settings *s, const object *map, fault *f) {
    if (!read_task(s, map, f) || !settings_read_algorithm(s, map, f))
        return false;
    if (!setting_read(&setting_lambda, map, &s->lambda, f) || !feature_settings_read(&s->features, map, f))
        return false;
    if (s->learner->grows_trees && !feature_settings_suit_trees(&s->features, f))
        return false;
    if (settings_choose_actions(s) && !feature_settings_suit_bands(&s->features, f))
        return false;
    return read_feedback_values(s, map, f) && read_parameters(s, map, f);
}

static bool list_has(const object *list, const char *name) {
    for (uint32_t i = 0; i < list->via.array.size; i++) {
        const object *item = &list->via.array.ptr[i];
        if (item->type == MSGPACK_OBJECT_STR && span_is(object_span(item), name))
            return true;
    }
    return false;
}

bool settings_restore(settings *s, const object *values, const object *chosen, fault *f) {
    *s = (settings){0};
    if (!read_type(values, "settings", MSGPACK_OBJECT_MAP, f) ||
        !read_type(chosen, "chosen", MSGPACK_OBJECT_ARRAY, f))
        return false;
    bool ok = settings_read_values(s, values, f) && settings_read_shadows(s, values, f);
    ok = ok && live_settings_restore(&s->live, values, f) && settings_check_live(s, &s->live, f);
    setting_walk walk = {0};
    for (const setting *which; ok && chosen->via.array.size > 0 && (which = settings_next(&walk)) != NULL;)
        if (list_has(chosen, which->name))
            ok = settings_choose(s, which, f);
    if (!ok)
        settings_fini(s);
    return ok;
}

void settings_fini(settings *s) {
    buffer_fini(&s->chosen);
    buffer_fini(&s->parameters);
    classes_fini(&s->classes);
    classes_fini(&s->expired_label);
    feature_settings_fini(&s->features);
}

static void pack_key_settings(const settings *s, fields *map) {
    setting_pack(&setting_window, (double)s->window, map);
    setting_pack(&setting_key_seconds, s->key_seconds, map);
    setting_pack(&setting_key_bytes, (double)s->key_bytes, map);
}

static void pack_silence(const settings *s, fields *map) {
    const label *silence = settings_silence(s);
    if (settings_choose_actions(s))
        setting_pack(&setting_default_reward, silence->amount, map);
    else if (silence == NULL)
        pack_nil(field(map, setting_expired_label.name));
    else if (settings_regress(s))
        pack_double(field(map, setting_expired_label.name), silence->amount);
    else
        label_pack(field(map, setting_expired_label.name), silence);
}

static void pack_all_but_classes(const settings *s, fields *map) {
    pack_text(field(map, setting_algorithm.name), span_of(s->learner->name));
    setting_pack(&setting_lambda, s->lambda, map);
    for (size_t i = 0; i < learner_parameter_count(s->learner); i++)
        setting_pack(&s->learner->parameters[i], BUFFER_ITEMS(&s->parameters, double)[i], map);
    feature_settings_pack(&s->features, map);
    pack_key_settings(s, map);
    setting_pack(&setting_max_fed_bytes, s->max_fed_bytes, map);
    live_settings_pack(&s->live, map);
    if (settings_are_shadow(s))
        pack_text(field(map, setting_shadows.name), span_of(s->shadows));
    if (settings_task(s) != TASK_CLASSIFY)
        setting_pack(&setting_task, settings_task(s), map);
    if (settings_regress(s))
        setting_pack(&setting_interval, s->interval, map);
    if (settings_silence(s) != NULL)
        pack_silence(s, map);
    if (settings_choose_actions(s))
        setting_pack(&setting_seed, (double)s->seed, map);
}

void settings_report_adjustable(const settings *s, fields *map) {
    const setting *delay = learner_parameter(s->learner, span_of("label_delay"));
    pack_key_settings(s, map);
    pack_silence(s, map);
    if (delay != NULL)
        setting_pack(delay, BUFFER_ITEMS(&s->parameters, double)[delay - s->learner->parameters], map);
    setting_pack(&setting_ngrams, s->features.ngrams, map);
    feature_settings_pack_crosses(&s->features, map);
}

void settings_pack(const settings *s, fields *map) {
    pack_all_but_classes(s, map);
    if (s->classes.kind == CLASSES_OPEN)
        pack_text(field(map, setting_classes.name), span_of("open"));
    else if (s->classes.kind == CLASSES_NAMED)
        classes_pack(&s->classes, field(map, setting_classes.name));
}

void settings_report(const settings *s, fields *map) {
    pack_all_but_classes(s, map);
    if (settings_task(s) == TASK_CLASSIFY)
        setting_pack(&setting_task, TASK_CLASSIFY, map);
    classes_pack(&s->classes, field(map, setting_classes.name));
    pack_bool(field(map, "open"), s->classes.kind == CLASSES_OPEN);
}

void settings_pack_chosen(const settings *s, buffer *out) {
    pack_array(out, chosen_count(s));
    setting_walk walk = {0};
    for (const setting *which; chosen_count(s) > 0 && (which = settings_next(&walk)) != NULL;)
        if (settings_is_chosen(s, which))
            pack_text(out, span_of(which->name));
}
