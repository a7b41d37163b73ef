#include "daemon/models/settings.h"

#include "proto/wire/limits.h"

#include <assert.h>

#define DEFAULT_LAMBDA 1e-4
#define MAX_LAMBDA 10

static const char *const common_keys[] = {"algorithm", "lambda",      "classes",   FEATURE_SETTING_KEYS,
                                          "window",    "key_seconds", "key_bytes", "expired_label"};

static size_t place_of(const char *const *keys, span key) {
    size_t place = 0;
    while (keys[place] != NULL && !span_is(key, keys[place]))
        place++;
    return place;
}

size_t settings_keys(const char *keys[MAX_SETTINGS + 1]) {
    size_t count = COUNT_OF(common_keys);
    memcpy(keys, common_keys, sizeof common_keys);
    keys[count] = NULL;
    for (const learner *const *l = learners; *l != NULL; l++) {
        for (size_t i = 0; i < learner_parameter_count(*l); i++) {
            if (place_of(keys, span_of((*l)->parameters[i].name)) < count)
                continue;
            assert(count < MAX_SETTINGS);
            keys[count++] = (*l)->parameters[i].name;
            keys[count] = NULL;
        }
    }
    return count;
}

static bool read_algorithm(settings *s, const object *given, fault *f) {
    span name = span_of(learners[0]->name);
    if (given != NULL && !read_text(given, "algorithm", &name, f))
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

static bool read_parameter(const parameter *p, const object *given, double *value, fault *f) {
    *value = p->default_value;
    if (given == NULL)
        return true;
    if (p->is_switch) {
        bool on = false;
        bool ok = read_bool(given, p->name, &on, f);
        *value = on;
        return ok;
    }
    if (p->is_count) {
        uint64_t count = 0;
        bool ok = read_uint(given, p->name, (uint64_t)p->least, (uint64_t)p->most, &count, f);
        *value = (double)count;
        return ok;
    }
    if (p->words == NULL)
        return read_number(given, p->name, p->least, p->most, value, f);
    span word;
    if (!read_text(given, p->name, &word, f))
        return false;
    size_t place = place_of(p->words, word);
    *value = (double)place;
    return p->words[place] != NULL || refuse(f, "%s cannot be %s: %s", p->name, QUOTE(word), p->help);
}

static bool read_size(const object *map, const char *key, uint64_t least, uint64_t most, uint64_t *value,
                      fault *f) {
    return object_get(map, key) == NULL || read_uint(object_get(map, key), key, least, most, value, f);
}

static bool read_expired_label(settings *s, const object *given, fault *f) {
    label y;
    s->expired_label.kind = CLASSES_NAMED;
    return given == NULL || (label_read(given, "expired_label", &y, f) &&
                             (classes_check(&s->classes, &y, f) || fail_at(f, "expired_label: ")) &&
                             classes_add(&s->expired_label, &y, f));
}

static bool read_feedback_values(settings *s, const object *map, fault *f) {
    static const parameter key_seconds = {"key_seconds", NULL, 3600, 0.001, 1e8};
    s->window = 1000;
    s->key_bytes = 64 << 20;
    return read_size(map, "window", 100, 1000000000, &s->window, f) &&
           read_parameter(&key_seconds, object_get(map, "key_seconds"), &s->key_seconds, f) &&
           read_size(map, "key_bytes", 1 << 10, MAX_KEY_BYTES, &s->key_bytes, f) &&
           read_expired_label(s, object_get(map, "expired_label"), f);
}

static bool read_values(settings *s, const object *map, fault *f) {
    static const parameter lambda = {"lambda", NULL, DEFAULT_LAMBDA, 0, MAX_LAMBDA, NULL, false};
    *s = (settings){0};
    bool ok = read_algorithm(s, object_get(map, "algorithm"), f) &&
              read_parameter(&lambda, object_get(map, "lambda"), &s->lambda, f) &&
              classes_read(&s->classes, object_get(map, "classes"), f) &&
              feature_settings_read(&s->features, map, f) && read_feedback_values(s, map, f);
    for (size_t i = 0; ok && i < learner_parameter_count(s->learner); i++) {
        const parameter *p = &s->learner->parameters[i];
        ok = read_parameter(p, object_get(map, p->name), &s->parameters[i], f);
    }
    ok = ok && (s->learner->check == NULL || s->learner->check(s->lambda, s->parameters, f));
    if (!ok)
        settings_fini(s);
    return ok;
}

static bool applies(const settings *s, const char *key) {
    for (size_t i = 0; i < learner_parameter_count(s->learner); i++)
        if (strcmp(s->learner->parameters[i].name, key) == 0)
            return true;
    for (size_t i = 0; i < COUNT_OF(common_keys); i++)
        if (strcmp(common_keys[i], key) == 0)
            return true;
    return false;
}

/* Settings as a map of objects, which is the form in which they are merged and compared. */
typedef struct {
    buffer bytes;
    unpacker unpacker;
    object map;
} settings_view;

static bool view_init(settings_view *v, const settings *s, fault *f) {
    fields map = fields_open(&v->bytes);
    if (s != NULL)
        settings_pack(s, &map);
    return v->bytes.failed ? fail_memory(f)
                           : unpack_map(&v->unpacker, buffer_span(&v->bytes), MAX_ITEMS, &v->map, f);
}

static void view_fini(settings_view *v) {
    unpacker_fini(&v->unpacker);
    buffer_fini(&v->bytes);
}

static bool merge_views(settings *s, const object *current, uint32_t chosen, const object *given, fault *f) {
    const char *keys[MAX_SETTINGS + 1];
    msgpack_object_kv entries[MAX_SETTINGS];
    object merged = {.type = MSGPACK_OBJECT_MAP, .via.map = {0, entries}};
    size_t count = settings_keys(keys);
    for (size_t i = 0; i < count; i++) {
        const object *value = object_get(given, keys[i]);
        if (value == NULL && (chosen >> i & 1))
            value = object_get(current, keys[i]);
        object key = {.type = MSGPACK_OBJECT_STR, .via.str = {(uint32_t)strlen(keys[i]), keys[i]}};
        if (value != NULL)
            entries[merged.via.map.size++] = (msgpack_object_kv){key, *value};
    }
    if (!read_values(s, &merged, f))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (applies(s, keys[i])) {
            s->chosen |= (uint32_t)(object_get(&merged, keys[i]) != NULL) << i;
        } else if (object_get(given, keys[i]) != NULL) {
            settings_fini(s);
            return refuse(f, "%s is not a setting of the algorithm %s", keys[i], s->learner->name);
        }
    }
    return true;
}

bool settings_merge(settings *s, const settings *current, const object *given, fault *f) {
    settings_view view = {0};
    bool ok =
        view_init(&view, current, f) && merge_views(s, &view.map, current ? current->chosen : 0, given, f);
    view_fini(&view);
    return ok;
}

bool settings_restore(settings *s, const object *values, const object *chosen, fault *f) {
    if (!read_type(values, "settings", MSGPACK_OBJECT_MAP, f) ||
        !read_type(chosen, "chosen", MSGPACK_OBJECT_ARRAY, f) || !read_values(s, values, f))
        return false;
    const char *keys[MAX_SETTINGS + 1];
    size_t count = settings_keys(keys);
    for (uint32_t i = 0; i < chosen->via.array.size; i++) {
        const object *name = &chosen->via.array.ptr[i];
        size_t place = name->type == MSGPACK_OBJECT_STR ? place_of(keys, object_span(name)) : count;
        s->chosen |= place < count ? (uint32_t)1 << place : 0;
    }
    return true;
}

void settings_fini(settings *s) {
    classes_fini(&s->classes);
    classes_fini(&s->expired_label);
    feature_settings_fini(&s->features);
}

static void pack_all_but_classes(const settings *s, fields *map) {
    pack_text(field(map, "algorithm"), span_of(s->learner->name));
    pack_double(field(map, "lambda"), s->lambda);
    for (size_t i = 0; i < learner_parameter_count(s->learner); i++) {
        const parameter *p = &s->learner->parameters[i];
        if (p->words != NULL)
            pack_text(field(map, p->name), span_of(p->words[(size_t)s->parameters[i]]));
        else if (p->is_switch)
            pack_bool(field(map, p->name), s->parameters[i] != 0);
        else if (p->is_count)
            pack_uint(field(map, p->name), (uint64_t)s->parameters[i]);
        else
            pack_double(field(map, p->name), s->parameters[i]);
    }
    feature_settings_pack(&s->features, map);
    pack_uint(field(map, "window"), s->window);
    pack_double(field(map, "key_seconds"), s->key_seconds);
    pack_uint(field(map, "key_bytes"), s->key_bytes);
    if (s->expired_label.labels.size > 0)
        label_pack(field(map, "expired_label"), classes_label(&s->expired_label, 0));
}

void settings_pack(const settings *s, fields *map) {
    pack_all_but_classes(s, map);
    if (s->classes.kind == CLASSES_OPEN)
        pack_text(field(map, "classes"), span_of("open"));
    else if (s->classes.kind == CLASSES_NAMED)
        classes_pack(&s->classes, field(map, "classes"));
}

void settings_report(const settings *s, fields *map) {
    pack_all_but_classes(s, map);
    classes_pack(&s->classes, field(map, "classes"));
    pack_bool(field(map, "open"), s->classes.kind == CLASSES_OPEN);
}

void settings_pack_chosen(const settings *s, buffer *out) {
    const char *keys[MAX_SETTINGS + 1];
    size_t count = settings_keys(keys);
    pack_array(out, (size_t)__builtin_popcount(s->chosen));
    for (size_t i = 0; i < count; i++)
        if (s->chosen >> i & 1)
            pack_text(out, span_of(keys[i]));
}

static const char *first_difference(const object *a, const object *b) {
    const char *keys[MAX_SETTINGS + 1];
    size_t count = settings_keys(keys);
    for (size_t i = 0; i < count; i++) {
        const object *x = object_get(a, keys[i]);
        const object *y = object_get(b, keys[i]);
        if (x == NULL || y == NULL ? x != y : !msgpack_object_equal(*x, *y))
            return keys[i];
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
