#include "daemon/models/settings.h"

const setting *settings_find_common(span name) {
    const setting *const *s = common_settings;
    while (*s != NULL && !span_is(name, (*s)->name))
        s++;
    return *s;
}

const setting *settings_find(span name) {
    const setting *found = settings_find_common(name);
    for (const learner *const *l = learners; found == NULL && *l != NULL; l++)
        found = learner_parameter(*l, name);
    return found;
}

bool settings_has(span name) {
    return settings_find(name) != NULL;
}

const setting *settings_next(setting_walk *w) {
    if (common_settings[w->common] != NULL)
        return common_settings[w->common++];
    for (; learners[w->learner] != NULL; w->learner++, w->parameter = 0) {
        while (w->parameter < learner_parameter_count(learners[w->learner])) {
            const setting *s = &learners[w->learner]->parameters[w->parameter++];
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

static bool choose(settings *s, const setting *which, fault *f) {
    return buffer_append(&s->chosen, &which, sizeof(const setting *)) || fail_memory(f);
}

static bool read_algorithm(settings *s, const object *map, fault *f) {
    const object *given = object_get(map, setting_algorithm.name);
    span name = span_of(setting_algorithm.default_text);
    if (given != NULL && !read_text(given, setting_algorithm.name, &name, f))
        return false;
    s->learner = learner_find(name);
    if (s->learner != NULL)
        return true;
    buffer known = {0};
    for (const learner *const *l = learners; *l != NULL; l++)
        buffer_printf(&known, "%s%s", l == learners ? "" : ", ", (*l)->name);
    fault_set(f, FAULT_BAD_REQUEST, "algorithm %s is not one of %s", QUOTE(name), buffer_text(&known));
    buffer_fini(&known);
    return false;
}

static bool read_expired_label(settings *s, const object *map, fault *f) {
    const object *given = object_get(map, setting_expired_label.name);
    label y;
    s->expired_label.kind = CLASSES_NAMED;
    if (given == NULL)
        return true;
    if (!label_read(given, setting_expired_label.name, &y, f))
        return false;
    if (!classes_check(&s->classes, &y, f))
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

static bool read_shadows(settings *s, const object *map, fault *f) {
    const object *given = object_get_filled(map, setting_shadows.name);
    return given == NULL || read_name_into(given, setting_shadows.name, s->shadows, f);
}

/* Fills zeroed settings, which need settings_fini() even if it fails. */
static bool read_values(settings *s, const object *map, fault *f) {
    if (!read_algorithm(s, map, f) || !setting_read(&setting_lambda, map, &s->lambda, f))
        return false;
    if (!classes_read(&s->classes, object_get(map, setting_classes.name), f) ||
        !feature_settings_read(&s->features, map, f))
        return false;
    return read_feedback_values(s, map, f) && read_parameters(s, map, f);
}

/* Settings as a map of objects, which is the form in which they are merged and compared. */
typedef struct {
    buffer bytes;
    unpacker unpacker;
    object map;
} settings_view;

static bool view_init(settings_view *v, const settings *s, fault *f) {
    fields map = fields_open(&v->bytes);
    settings_pack(s, &map);
    if (v->bytes.failed)
        return fail_memory(f);
    return unpack_map(&v->unpacker, buffer_span(&v->bytes), MAX_ITEMS, &v->map, f);
}

static void view_fini(settings_view *v) {
    unpacker_fini(&v->unpacker);
    buffer_fini(&v->bytes);
}

/* Lists, as the entries of a map, what is given now and what was chosen before. */
static void gather_entries(const settings *current, const object *current_map, const object *given,
                           buffer *entries) {
    setting_walk walk = {0};
    for (const setting *s; (s = settings_next(&walk)) != NULL;) {
        if (setting_is_live(s) || s == &setting_shadows)
            continue;
        const object *value = object_get(given, s->name);
        /* Classes may have got their names since the model was made. */
        if (value == NULL && current != NULL && (settings_is_chosen(current, s) || s == &setting_classes))
            value = object_get(current_map, s->name);
        if (value != NULL)
            buffer_append(entries, &(msgpack_object_kv){object_of_text(s->name), *value},
                          sizeof(msgpack_object_kv));
    }
}

/* A setting that was chosen for another learner lapses, but one that is given now must apply. */
static bool choose_merged(settings *s, const object *merged, const object *given, fault *f) {
    for (uint32_t i = 0; i < merged->via.map.size; i++) {
        span name = object_span(&merged->via.map.ptr[i].key);
        const setting *which = settings_find(name);
        if (settings_find_common(name) != NULL || learner_parameter(s->learner, name) != NULL) {
            if (!choose(s, which, f))
                return false;
        } else if (object_get(given, which->name) != NULL) {
            return refuse(f, "%s is not a setting of the algorithm %s", which->name, s->learner->name);
        }
    }
    return true;
}

static bool read_merged(settings *s, const buffer *entries, const object *given, fault *f) {
    if (entries->failed)
        return fail_memory(f);
    object merged = {.type = MSGPACK_OBJECT_MAP,
                     .via.map = {(uint32_t)BUFFER_COUNT(entries, msgpack_object_kv),
                                 BUFFER_ITEMS(entries, msgpack_object_kv)}};
    return read_values(s, &merged, f) && choose_merged(s, &merged, given, f);
}

/* These three may have changed since the model was made, and then are not among the chosen. Roles that are
 * given now join the present ones. */
static bool keep_annotations(settings *s, const object *current_map, const object *given, fault *f) {
    feature_settings *features = &s->features;
    roles_fini(&features->roles);
    if (!roles_read(&features->roles, object_get(current_map, setting_roles.name), f) ||
        !roles_read(&features->roles, object_get(given, setting_roles.name), f))
        return false;
    const object *limit_source = object_get(given, setting_max_fed_bytes.name) ? given : current_map;
    if (!setting_read(&setting_max_fed_bytes, limit_source, &s->max_fed_bytes, f))
        return false;
    if (object_get(given, setting_absent.name) != NULL)
        return true;
    absent_fini(&features->absent);
    return absent_read(&features->absent, object_get(current_map, setting_absent.name), f);
}

/* These too are never among the chosen. A cutoff that min_precision has found is of no use to other classes.
 */
static bool merge_live(settings *s, const settings *current, const object *given, fault *f) {
    bool binary = classes_are_binary(&s->classes);
    if (current != NULL) {
        s->live = current->live;
        memcpy(s->shadows, current->shadows, sizeof s->shadows);
    }
    if (s->live.min_precision > 0) {
        *live_settings_cutoff(&s->live, classes_are_binary(&current->classes)) = 0;
        *live_settings_cutoff(&s->live, binary) = s->live.min_precision;
    }
    if (!read_shadows(s, given, f) || !live_settings_change(&s->live, given, binary, f))
        return false;
    return settings_check_live(s, &s->live, f);
}

bool settings_merge(settings *s, const settings *current, const object *given, fault *f) {
    settings_view view = {0};
    buffer entries = {0};
    *s = (settings){0};
    bool ok = current == NULL || view_init(&view, current, f);
    if (ok) {
        gather_entries(current, &view.map, given, &entries);
        ok = read_merged(s, &entries, given, f);
    }
    if (ok && current != NULL)
        ok = keep_annotations(s, &view.map, given, f);
    ok = ok && merge_live(s, current, given, f);
    if (!ok)
        settings_fini(s);
    buffer_fini(&entries);
    view_fini(&view);
    return ok;
}

/* A shadow's learner and features are its own. It takes the decisions too, if its learner can. */
bool settings_for_shadow(settings *s, const settings *shadowed, const object *given, fault *f) {
    const setting *taken[] = {&setting_window, &setting_key_seconds, &setting_key_bytes,
                              &setting_expired_label};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(taken); i++)
        if (settings_is_chosen(shadowed, taken[i]))
            taken[count++] = taken[i];
    settings base = *shadowed;
    base.chosen = (buffer){(char *)taken, count * sizeof(const setting *)};
    if (!read_algorithm(&base, given, f))
        return false;
    if (!base.learner->gives_probabilities)
        base.live =
            (live_settings){.max_features = base.live.max_features, .hides_names = base.live.hides_names};
    base.learner = shadowed->learner;
    return settings_merge(s, &base, given, f);
}

bool settings_take_keys(settings *s, const settings *from, fault *f) {
    const setting *taken[] = {&setting_key_seconds, &setting_key_bytes, &setting_expired_label};
    for (size_t i = 0; i < COUNT_OF(taken); i++)
        if (settings_is_chosen(from, taken[i]) && !settings_is_chosen(s, taken[i]) && !choose(s, taken[i], f))
            return false;
    s->key_seconds = from->key_seconds;
    s->key_bytes = from->key_bytes;
    classes_truncate(&s->expired_label, 0);
    return from->expired_label.labels.size == 0 ||
           classes_add(&s->expired_label, classes_label(&from->expired_label, 0), f);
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
    bool ok = read_values(s, values, f) && read_shadows(s, values, f);
    ok = ok && live_settings_restore(&s->live, values, f) && settings_check_live(s, &s->live, f);
    setting_walk walk = {0};
    for (const setting *which; ok && chosen->via.array.size > 0 && (which = settings_next(&walk)) != NULL;)
        if (list_has(chosen, which->name))
            ok = choose(s, which, f);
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

static void pack_all_but_classes(const settings *s, fields *map) {
    pack_text(field(map, setting_algorithm.name), span_of(s->learner->name));
    setting_pack(&setting_lambda, s->lambda, map);
    for (size_t i = 0; i < learner_parameter_count(s->learner); i++)
        setting_pack(&s->learner->parameters[i], BUFFER_ITEMS(&s->parameters, double)[i], map);
    feature_settings_pack(&s->features, map);
    setting_pack(&setting_window, (double)s->window, map);
    setting_pack(&setting_key_seconds, s->key_seconds, map);
    setting_pack(&setting_key_bytes, (double)s->key_bytes, map);
    setting_pack(&setting_max_fed_bytes, s->max_fed_bytes, map);
    live_settings_pack(&s->live, map);
    if (settings_are_shadow(s))
        pack_text(field(map, setting_shadows.name), span_of(s->shadows));
    if (s->expired_label.labels.size > 0)
        label_pack(field(map, setting_expired_label.name), classes_label(&s->expired_label, 0));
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

static const char *first_difference(const object *a, const object *b) {
    setting_walk walk = {0};
    for (const setting *s; (s = settings_next(&walk)) != NULL;) {
        const object *x = object_get(a, s->name);
        const object *y = object_get(b, s->name);
        if (s == &setting_max_fed_bytes || setting_is_live(s))
            continue;
        if (x == NULL || y == NULL ? x != y : !msgpack_object_equal(*x, *y))
            return s->name;
    }
    return NULL;
}

bool settings_compare(const settings *a, const settings *b, const char **name, fault *f) {
    settings_view x = {0};
    settings_view y = {0};
    bool ok = view_init(&x, a, f) && view_init(&y, b, f);
    *name = ok ? first_difference(&x.map, &y.map) : NULL;
    view_fini(&y);
    view_fini(&x);
    return ok;
}
