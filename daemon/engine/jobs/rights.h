/* What the sender of a request may do, and to which models. */
#pragma once

#include "proto/base/fault.h"
#include "proto/base/span.h"
#include "proto/wire/limits.h"

#include <stdint.h>

typedef enum { RIGHT_READ = 1, RIGHT_WRITE = 2, RIGHT_ADMIN = 4, ALL_RIGHTS = 7 } right;

/* Rights over the models whose names start with `stem`, or over the one that has it for its whole name. With
 * no stem they hold for all models. */
typedef struct {
    unsigned rights;
    bool is_whole_name;
    uint8_t stem_size;
    char stem[MAX_NAME_BYTES];
} grant;

extern const grant grant_of_everything;

static inline span grant_stem(const grant *g) {
    return (span){g->stem, g->stem_size};
}

static inline bool grant_is_limited(const grant *g) {
    return g->stem_size > 0;
}

static inline bool grant_covers(const grant *g, span model) {
    if (!grant_is_limited(g))
        return true;
    return g->is_whole_name ? span_equal(model, grant_stem(g)) : span_starts(model, grant_stem(g));
}

static inline bool grant_has_same_pattern(const grant *a, const grant *b) {
    return span_equal(grant_stem(a), grant_stem(b)) && a->is_whole_name == b->is_whole_name;
}

/* A shadow learns the examples of the model that it shadows, so a grant must cover both. `shadowed` is empty
 * for a model that is no shadow. */
static inline bool grant_reaches(const grant *g, span model, span shadowed) {
    return grant_covers(g, model) && (shadowed.size == 0 || grant_covers(g, shadowed));
}

/* Users' own values, such as words, categories and examples, are shown only with this. */
static inline bool grant_shows_values(const grant *g) {
    return (g->rights & RIGHT_ADMIN) != 0;
}

/* Reads a pattern: a model's name, or the start of one and a star. */
bool grant_limit(grant *g, span pattern, fault *f);
/* The name of the lowest right in the set. */
const char *rights_first_name(unsigned rights);
/* Refuses, naming a right that is needed and not held. */
bool grant_check_rights(const grant *g, unsigned needed, const char *what, fault *f);
/* Refuses `what` as lying outside the pattern, and returns false. */
bool grant_refuse(const grant *g, const char *what, fault *f);
bool grant_check_model(const grant *g, span model, fault *f);
