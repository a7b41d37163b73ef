/* Reading the daemon's replies, once they are JSON. */
#pragma once

#include <jansson.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

static inline double number_at(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

/* NaN where there is no number. */
static inline double figure_at(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : (double)NAN;
}

/* The other way: null for NaN. */
static inline json_t *figure_json(double figure) {
    return isnan(figure) ? json_null() : json_real(figure);
}

static inline const char *text_at(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* By a model's stats, or its settings. */
static inline const char *task_of(const json_t *stats) {
    const char *task = json_string_value(json_object_get(stats, "task"));
    return task ? task : "classify";
}

static inline bool predicts_numbers(const json_t *stats) {
    return strcmp(task_of(stats), "regress") == 0;
}

static inline bool chooses(const json_t *stats) {
    return strcmp(task_of(stats), "choose") == 0;
}

/* Whether someone gave the model this setting, by its stats. */
static inline bool was_chosen(const json_t *stats, const char *key) {
    const json_t *chosen = json_object_get(stats, "chosen");
    for (size_t i = 0; i < json_array_size(chosen); i++)
        if (strcmp(json_string_value(json_array_get(chosen, i)), key) == 0)
            return true;
    return false;
}
