#include "daemon/models/settings/settings.h"

/* Exports list the settings that were given in this order. */
static const setting *const common_settings[] = {
    &setting_algorithm,     &setting_lambda,
    &setting_classes,       &setting_bits,
    &setting_ngrams,        &setting_word_counts,
    &setting_crosses,       &setting_window,
    &setting_key_seconds,   &setting_key_bytes,
    &setting_expired_label, &setting_roles,
    &setting_absent,        &setting_max_fed_bytes,
    &setting_shadows,       &setting_threshold,
    &setting_abstain_below, &setting_min_precision,
    &setting_max_features,  &setting_feature_names,
    &setting_task,          NULL,
};

/* A name comes once for each list that has it. */
static const setting *next_listed(setting_walk *w) {
    if (common_settings[w->common] != NULL)
        return common_settings[w->common++];
    for (; tasks[w->task] != NULL; w->task++, w->own = 0)
        if (tasks[w->task]->settings[w->own] != NULL)
            return tasks[w->task]->settings[w->own++];
    for (; algorithms[w->algorithm] != NULL; w->algorithm++, w->own = 0) {
        const algorithm *a = algorithm_fullest(algorithms[w->algorithm]);
        if (w->own < algorithm_parameter_count(a))
            return &a->parameters[w->own++];
    }
    return NULL;
}

static const setting *walk_to(span name, setting_walk *w) {
    const setting *s = next_listed(w);
    while (s != NULL && !span_is(name, s->name))
        s = next_listed(w);
    return s;
}

const setting *settings_find(span name) {
    return walk_to(name, &(setting_walk){0});
}

const setting *settings_find_common(span name) {
    setting_walk w = {0};
    const setting *s = walk_to(name, &w);
    return tasks[w.task] != NULL ? s : NULL;
}

bool settings_has(span name) {
    return settings_find(name) != NULL;
}

const setting *settings_next(setting_walk *w) {
    if (common_settings[w->common] != NULL)
        return common_settings[w->common++];
    for (const setting *s; (s = next_listed(w)) != NULL;) {
        setting_walk first = {0};
        walk_to(span_of(s->name), &first);
        if (memcmp(&first, w, sizeof first) == 0)
            return s;
    }
    return NULL;
}

bool settings_is_chosen(const settings *s, const setting *which) {
    BUFFER_EACH (const setting *, chosen, &s->chosen)
        if (*chosen == which)
            return true;
    return false;
}

bool settings_choose(settings *s, const setting *which, fault *f) {
    return buffer_append(&s->chosen, &which, sizeof(const setting *)) || fail_memory(f);
}

bool settings_read_algorithm(settings *s, const object *map, fault *f) {
    const object *given = object_get(map, setting_algorithm.name);
    span name = span_of(setting_algorithm.default_text);
    if (given != NULL && !read_text(given, setting_algorithm.name, &name, f))
        return false;
    const algorithm *found = algorithm_find(name);
    s->algorithm = found ? algorithm_for(found, s->task->objective) : NULL;
    if (s->algorithm != NULL)
        return true;
    scoped_buffer known = {0};
    for (const algorithm *const *a = algorithms; *a != NULL; a++)
        if (algorithm_for(*a, s->task->objective) != NULL)
            buffer_printf(&known, "%s%s", known.size > 0 ? ", " : "", (*a)->name);
    return refuse(f, "algorithm %s is not one of %s%s", QUOTE(name), buffer_text(&known), s->task->ability);
}

/* A silence that is a scalar has a default. One that is a target may be absent. */
static bool read_silence(settings *s, const object *map, fault *f) {
    const setting *which = s->task->silence;
    const object *given = object_get(map, which->name);
    label y = {0};
    s->silence.kind = CLASSES_NAMED;
    if (setting_is_scalar(which))
        return setting_read(which, map, &y.amount, f) && classes_add(&s->silence, &y, f);
    if (given == NULL)
        return true;
    return s->task->form->targets.read(given, which->name, &y, f) &&
           (task_check_target(s, &y, f) ? classes_add(&s->silence, &y, f) : fail_at(f, "%s: ", which->name));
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
    return read_silence(s, map, f);
}

static bool read_parameters(settings *s, const object *map, fault *f) {
    const algorithm *a = s->algorithm;
    if (!buffer_grow_zeroed(&s->parameters, algorithm_parameter_count(a) * sizeof(double)))
        return fail_memory(f);
    double *values = BUFFER_ITEMS(&s->parameters, double);
    for (size_t i = 0; i < algorithm_parameter_count(a); i++)
        if (!setting_read(&a->parameters[i], map, &values[i], f))
            return false;
    return a->check == NULL || a->check(s->lambda, values, f);
}

bool settings_check_live(const settings *s, const live_settings *live, fault *f) {
    if (live_settings_decide(live) && !settings_have_classes(s))
        return refuse(f, "threshold, abstain_below and min_precision are for classes, and the task is %s",
                      s->task->form->name);
    if (live_settings_decide(live) && !s->algorithm->gives_probabilities)
        return refuse(f,
                      "threshold, abstain_below and min_precision need an algorithm that gives "
                      "probabilities, such as auto, and %s gives none",
                      s->algorithm->name);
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
    if (!setting_read(&setting_task, map, &which, f))
        return false;
    s->task = tasks[(size_t)which];
    for (size_t i = 0; s->task->settings[i] != NULL; i++)
        if (setting_is_scalar(s->task->settings[i]) &&
            !setting_read(s->task->settings[i], map, &s->task_values[i], f))
            return false;
    s->classes.kind = CLASSES_NAMED;
    return !settings_have_classes(s) || classes_read(&s->classes, object_get(map, setting_classes.name), f);
}

bool settings_read_values(settings *s, const object *map, fault *f) {
    if (!read_task(s, map, f) || !settings_read_algorithm(s, map, f) ||
        !setting_read(&setting_lambda, map, &s->lambda, f) || !feature_settings_read(&s->features, map, f))
        return false;
    const scorer *scoring = s->algorithm->methods->scorer;
    if (scoring->fit_features != NULL && !scoring->fit_features(&s->features, f))
        return false;
    if (s->task->form->check_features != NULL && !s->task->form->check_features(&s->features, f))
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
    BUFFERS_DO(buffer_fini, &s->chosen, &s->parameters);
    classes_fini(&s->classes);
    classes_fini(&s->silence);
    feature_settings_fini(&s->features);
}

static void pack_key_settings(const settings *s, fields *map) {
    setting_pack(&setting_window, (double)s->window, map);
    setting_pack(&setting_key_seconds, s->key_seconds, map);
    setting_pack(&setting_key_bytes, (double)s->key_bytes, map);
}

static void pack_silence(const settings *s, fields *map) {
    const label *silence = settings_silence(s);
    buffer *out = field(map, s->task->silence->name);
    if (silence == NULL)
        pack_nil(out);
    else if (s->task->form->targets.has_amounts)
        pack_double(out, silence->amount);
    else
        label_pack(out, silence);
}

static void pack_all_but_classes(const settings *s, fields *map) {
    pack_text(field(map, setting_algorithm.name), span_of(s->algorithm->name));
    setting_pack(&setting_lambda, s->lambda, map);
    for (size_t i = 0; i < algorithm_parameter_count(s->algorithm); i++)
        setting_pack(&s->algorithm->parameters[i], BUFFER_ITEMS(&s->parameters, double)[i], map);
    feature_settings_pack(&s->features, map);
    pack_key_settings(s, map);
    setting_pack(&setting_max_fed_bytes, s->max_fed_bytes, map);
    live_settings_pack(&s->live, map);
    if (settings_are_shadow(s))
        pack_text(field(map, setting_shadows.name), span_of(s->shadows));
    if (s->task != tasks[0])
        pack_text(field(map, setting_task.name), span_of(s->task->form->name));
    for (size_t i = 0; s->task->settings[i] != NULL; i++) {
        const setting *own = s->task->settings[i];
        if (own == s->task->silence && settings_silence(s) != NULL)
            pack_silence(s, map);
        else if (setting_is_scalar(own))
            setting_pack(own, s->task_values[i], map);
    }
}

void settings_report_adjustable(const settings *s, fields *map) {
    const setting *delay = algorithm_parameter(s->algorithm, span_of("label_delay"));
    pack_key_settings(s, map);
    pack_silence(s, map);
    if (delay != NULL)
        setting_pack(delay, BUFFER_ITEMS(&s->parameters, double)[delay - s->algorithm->parameters], map);
    setting_pack(&setting_ngrams, s->features.ngrams, map);
    feature_settings_pack_crosses(&s->features, map);
}

void settings_pack(const settings *s, fields *map) {
    pack_all_but_classes(s, map);
    if (s->classes.kind == CLASSES_OPEN)
        pack_text(field(map, setting_classes.name), span_of("open"));
    else if (s->classes.kind == CLASSES_NAMED && settings_have_classes(s))
        classes_pack(&s->classes, field(map, setting_classes.name));
}

void settings_report(const settings *s, fields *map) {
    pack_all_but_classes(s, map);
    if (s->task == tasks[0])
        pack_text(field(map, setting_task.name), span_of(s->task->form->name));
    classes_pack(&s->classes, field(map, setting_classes.name));
    pack_bool(field(map, "open"), s->classes.kind == CLASSES_OPEN);
}

void settings_pack_chosen(const settings *s, buffer *out) {
    pack_array(out, BUFFER_COUNT(&s->chosen, const setting *));
    setting_walk walk = {0};
    for (const setting *which; s->chosen.size > 0 && (which = settings_next(&walk)) != NULL;)
        if (settings_is_chosen(s, which))
            pack_text(out, span_of(which->name));
}
