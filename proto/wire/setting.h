/* One descriptor for each setting of a model. Checking it on the wire, reading it from the configuration
 * file, reporting it and its line of help all follow from the descriptor. */
#pragma once

#include "proto/wire/pack.h"

typedef enum {
    /* These four are scalars, whose value is kept as a double. */
    SETTING_NUMBER,
    SETTING_COUNT,  /* a whole number */
    SETTING_SWITCH, /* a boolean, kept as 0 or 1 */
    SETTING_WORD,   /* one of `words`, kept as its index there */

    /* The owner of one of these reads and packs its value. */
    SETTING_NAME,
    SETTING_LABEL,
    SETTING_LABELS, /* a list of labels, or "open" */
    SETTING_PAIRS,  /* a list of pairs of names */
    SETTING_NAMES,  /* a list of strings */
    SETTING_MAP,    /* of strings to strings */
} setting_type;

typedef struct {
    const char *name;
    const char *help;
    setting_type type;
    double default_value;
    double least;
    double most;
    const char *const *words; /* ends in NULL */
    const char *default_text; /* for a setting that is no scalar, or that is off unless it is given */
} setting;

static inline bool setting_is_scalar(const setting *s) {
    return s->type <= SETTING_WORD;
}

/* Reads a scalar from a map of settings, or gives its default if the map lacks it. */
bool setting_read(const setting *s, const object *map, double *value, fault *f);
void setting_pack(const setting *s, double value, fields *map);

typedef struct {
    char text[160];
} setting_help;

/* The help, and then the default in brackets. */
setting_help setting_describe(const setting *s);
