/* What a `create` comes to, given the settings that a model has already, and whether that is any change. */
#include "daemon/models/settings/settings.h"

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

static void add_entry(buffer *entries, const setting *s, const object *value) {
    buffer_append(entries, &(msgpack_object_kv){object_of_text(s->name), *value}, sizeof(msgpack_object_kv));
}

static object map_of(const buffer *entries) {
    return (object){.type = MSGPACK_OBJECT_MAP,
                    .via.map = {(uint32_t)BUFFER_COUNT(entries, msgpack_object_kv),
                                BUFFER_ITEMS(entries, msgpack_object_kv)}};
}

/* Lists, as the entries of a map, what is given now and what was chosen before. */
static void gather_entries(const settings *current, const object *current_map, const object *given,
                           buffer *entries) {
    setting_walk walk = {0};
    for (const setting *s; (s = settings_next(&walk)) != NULL;) {
        if (setting_is_live(s) || s == &setting_shadows)
            continue;
        const object *value = object_get(given, s->name);
        /* Classes may have been named since the model was made, and a shadow has its model's task. */
        bool is_always_kept = s == &setting_classes || s == &setting_task;
        if (value == NULL && current != NULL && (settings_is_chosen(current, s) || is_always_kept))
            value = object_get(current_map, s->name);
        if (value != NULL)
            add_entry(entries, s, value);
    }
}

static bool suits_task(const settings *s, const setting *which) {
    bool is_of_a_task = false;
    for (const task *const *t = tasks; *t != NULL; t++)
        is_of_a_task |= task_has_setting(*t, which);
    return !is_of_a_task || task_has_setting(s->task, which);
}

static bool refuse_parameter(const settings *s, span name, fault *f) {
    const task *const *t = tasks;
    for (; *t != NULL; t++) {
        const algorithm *other = algorithm_for(algorithm_find(span_of(s->algorithm->name)), (*t)->objective);
        if (other != NULL && algorithm_parameter(other, name) != NULL)
            break;
    }
    return refuse(f, "%.*s is not a setting of the algorithm %s%s%s", (int)name.size, name.data,
                  s->algorithm->name, *t ? " unless the task is " : "", *t ? (*t)->form->name : "");
}

/* A setting that was chosen for another task or algorithm lapses, but one that is given now must apply. */
static bool choose_merged(settings *s, const object *merged, const object *given, fault *f) {
    for (uint32_t i = 0; i < merged->via.map.size; i++) {
        span name = object_span(&merged->via.map.ptr[i].key);
        const setting *which = settings_find(name);
        if (!suits_task(s, which)) {
            if (object_get(given, which->name) != NULL)
                return refuse(f, "%s is not a setting of the task %s", which->name, s->task->form->name);
        } else if (settings_find_common(name) != NULL || algorithm_parameter(s->algorithm, name) != NULL) {
            if (!settings_choose(s, which, f))
                return false;
        } else if (object_get(given, which->name) != NULL) {
            return refuse_parameter(s, name, f);
        }
    }
    return true;
}

static bool read_merged(settings *s, const buffer *entries, const object *given, fault *f) {
    if (entries->failed)
        return fail_memory(f);
    object merged = map_of(entries);
    return settings_read_values(s, &merged, f) && choose_merged(s, &merged, given, f);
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

/* These too are never among the chosen. A cutoff that min_precision has found does not suit other classes. */
static bool merge_live(settings *s, const settings *current, const object *given, fault *f) {
    bool binary = classes_are_binary(&s->classes);
    if (current != NULL) {
        s->live = current->live;
        memcpy(s->shadows, current->shadows, sizeof s->shadows);
    }
    if (current != NULL && s->live.min_precision > 0) {
        *live_settings_cutoff(&s->live, classes_are_binary(&current->classes)) = 0;
        *live_settings_cutoff(&s->live, binary) = s->live.min_precision;
    }
    if (!settings_read_shadows(s, given, f) || !live_settings_change(&s->live, given, binary, f))
        return false;
    return settings_check_live(s, &s->live, f);
}

bool settings_merge(settings *s, const settings *current, const object *given, fault *f) {
    SCOPED(view_fini) settings_view view = {0};
    scoped_buffer entries = {0};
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
    return ok;
}

/* A shadow's algorithm and features are its own. It takes the decisions too, if its algorithm can. */
bool settings_for_shadow(settings *s, const settings *shadowed, const object *given, fault *f) {
    const setting *taken[3 + MOST_TASK_SETTINGS] = {&setting_window, &setting_key_seconds,
                                                    &setting_key_bytes};
    memcpy(&taken[3], shadowed->task->settings, MOST_TASK_SETTINGS * sizeof(const setting *));
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(taken); i++)
        if (settings_is_chosen(shadowed, taken[i]))
            taken[count++] = taken[i];
    settings base = *shadowed;
    base.chosen = (buffer){(char *)taken, count * sizeof(const setting *)};
    if (!settings_read_algorithm(&base, given, f))
        return false;
    if (!base.algorithm->gives_probabilities)
        base.live =
            (live_settings){.max_features = base.live.max_features, .hides_names = base.live.hides_names};
    base.algorithm = shadowed->algorithm;
    return settings_merge(s, &base, given, f);
}

bool settings_adjust(settings *s, const settings *current, const object *given, const char *const *names,
                     fault *f) {
    settings base = *current;
    base.chosen = (buffer){0};
    scoped_buffer entries = {0};
    setting_walk walk = {0};
    for (const setting *which; (which = settings_next(&walk)) != NULL;) {
        const object *value = is_among(which->name, names) ? object_get(given, which->name) : NULL;
        if (value == NULL && settings_is_chosen(current, which))
            buffer_append(&base.chosen, &which, sizeof(const setting *));
        if (value != NULL && value->type != MSGPACK_OBJECT_NIL)
            add_entry(&entries, which, value);
    }
    object changes = map_of(&entries);
    bool ok = entries.failed || base.chosen.failed ? fail_memory(f) : settings_merge(s, &base, &changes, f);
    buffer_fini(&base.chosen);
    return ok;
}

static bool take_choice(settings *s, const settings *from, const setting *which, fault *f) {
    return !settings_is_chosen(from, which) || settings_is_chosen(s, which) || settings_choose(s, which, f);
}

bool settings_take_keys(settings *s, const settings *from, fault *f) {
    const label *silence = settings_silence(from);
    s->key_seconds = from->key_seconds;
    s->key_bytes = from->key_bytes;
    if (!take_choice(s, from, &setting_key_seconds, f) || !take_choice(s, from, &setting_key_bytes, f))
        return false;
    if (s->task != from->task || (silence != NULL && !task_check_target(s, silence, &(fault){0})))
        return true;
    classes_truncate(&s->silence, 0);
    return take_choice(s, from, s->task->silence, f) &&
           (silence == NULL || classes_add(&s->silence, silence, f));
}

static bool is_fixed(const settings *, const setting *which) {
    return which != &setting_max_fed_bytes && !setting_is_live(which);
}

static bool is_shadows_own(const settings *s, const setting *which) {
    static const char *const followed[] = {FOLLOWED_SETTING_KEYS, "task", "roles", "absent", NULL};
    return is_fixed(s, which) && !task_has_setting(s->task, which) && settings_is_chosen(s, which) &&
           !is_among(which->name, followed);
}

static bool find_difference(const settings *a, const settings *b,
                            bool (*counts)(const settings *, const setting *), const char **name, fault *f) {
    SCOPED(view_fini) settings_view of_a = {0};
    SCOPED(view_fini) settings_view of_b = {0};
    bool ok = view_init(&of_a, a, f) && view_init(&of_b, b, f);
    setting_walk walk = {0};
    *name = NULL;
    for (const setting *s; ok && *name == NULL && (s = settings_next(&walk)) != NULL;) {
        const object *x = object_get(&of_a.map, s->name);
        const object *y = object_get(&of_b.map, s->name);
        if (counts(a, s) && (x == NULL || y == NULL ? x != y : !msgpack_object_equal(*x, *y)))
            *name = s->name;
    }
    return ok;
}

bool settings_compare(const settings *a, const settings *b, const char **name, fault *f) {
    return find_difference(a, b, is_fixed, name, f);
}

bool settings_find_overruled(const settings *shadow, const settings *other, const char **name, fault *f) {
    return find_difference(shadow, other, is_shadows_own, name, f);
}
