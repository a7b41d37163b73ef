/* What `create` can set, checked in one place. */
#pragma once

#include "daemon/tasks/task.h"
#include "proto/examples/common_settings.h"

/* The first setting of that name, or NULL. The second passes over the algorithms' own. */
const setting *settings_find(span name);
const setting *settings_find_common(span name);
bool settings_has(span name);

/* Walks through each setting's name once: the common ones, each task's, and each algorithm's. Zero it. */
typedef struct {
    size_t common;
    size_t task;
    size_t algorithm;
    size_t own;
} setting_walk;

/* NULL at the end. */
const setting *settings_next(setting_walk *w);

/* The settings that `given` holds, over those chosen in `current`, over the defaults. Other keys of `given`
 * are passed over. Either may be NULL. On failure there is nothing to release. */
bool settings_merge(settings *s, const settings *current, const object *given, fault *f);
/* The same for a new shadow, over what it takes from the model that it shadows. */
bool settings_for_shadow(settings *s, const settings *shadowed, const object *given, fault *f);
/* Takes over the settings for keyed predictions, but for a label that does not suit its task and classes. */
bool settings_take_keys(settings *s, const settings *from, fault *f);
/* The settings, beside the live ones, that `configure` may change. Shadows follow the first group. */
#define KEY_SETTING_KEYS "key_seconds", "key_bytes", "expired_label", "default_reward"
#define FOLLOWED_SETTING_KEYS KEY_SETTING_KEYS, "window"
#define ADJUSTABLE_SETTING_KEYS FOLLOWED_SETTING_KEYS, "label_delay", "ngrams", "crosses"

/* `current`, with those of `names` that `given` has. Nil gives one its default back. NULL ends the list. */
bool settings_adjust(settings *s, const settings *current, const object *given, const char *const *names,
                     fault *f);
/* Sets `name` to the first setting of a shadow's algorithm and features that was chosen for it, and that
 * `other` does not share, or to NULL. */
bool settings_find_overruled(const settings *shadow, const settings *other, const char **name, fault *f);
/* Refuses live settings that do not suit the algorithm or the classes. */
bool settings_check_live(const settings *s, const live_settings *live, fault *f);
/* Reads back what settings_pack() and settings_pack_chosen() wrote. */
bool settings_restore(settings *s, const object *values, const object *chosen, fault *f);
void settings_fini(settings *s);
bool settings_is_chosen(const settings *s, const setting *which);

/* Every setting in force, as `create` would take it. */
void settings_pack(const settings *s, fields *map);
/* The same for a reply: `classes` is always the list of labels, beside `open`. */
void settings_report(const settings *s, fields *map);
/* Adds those that `configure` may change, but for the live ones. */
void settings_report_adjustable(const settings *s, fields *map);
void settings_pack_chosen(const settings *s, buffer *out);

/* If `b` differs from `a`, sets `name` to the first setting in which it does, and otherwise to NULL. It
 * passes over max_fed_bytes and the live settings, which may change at any time. */
bool settings_compare(const settings *a, const settings *b, const char **name, fault *f);

/* For merge.c. The first fills zeroed settings, which need settings_fini() even if it fails. */
bool settings_read_values(settings *s, const object *map, fault *f);
bool settings_read_algorithm(settings *s, const object *map, fault *f); /* once the task is known */
bool settings_read_shadows(settings *s, const object *map, fault *f);
bool settings_choose(settings *s, const setting *which, fault *f);

static inline bool settings_have_classes(const settings *s) {
    return s->task->form->has_classes;
}

static inline bool settings_have_offers(const settings *s) {
    return s->task->offers != NULL;
}

static inline bool settings_have_same_targets(const settings *a, const settings *b) {
    return a->task == b->task && classes_same_setting(&a->classes, &b->classes);
}

static inline bool settings_are_shadow(const settings *s) {
    return s->shadows[0] != '\0';
}

static inline bool settings_chosen_alike(const settings *a, const settings *b) {
    return span_equal(buffer_span(&a->chosen), buffer_span(&b->chosen));
}
