/* The labels that a model knows. */
#pragma once

#include "proto/base/dict.h"
#include "proto/examples/label.h"

typedef enum {
    CLASSES_SIGNS, /* none were named: -1 (or 0) and 1 */
    CLASSES_NAMED,
    CLASSES_OPEN,
} classes_kind;

/* A zeroed one is CLASSES_SIGNS. */
typedef struct {
    classes_kind kind;
    buffer labels; /* their text is owned */
    dict by_text;  /* these two have the index of each label past the first few */
    dict by_number;
} classes;

/* From the setting: a list, "open", or NULL. */
bool classes_read(classes *c, const object *setting, fault *f);
void classes_fini(classes *c);
size_t classes_count(const classes *c);
const label *classes_label(const classes *c, size_t index);
/* The label's index, or the count if it has none. */
size_t classes_find(const classes *c, const label *y);
/* The same, where "3" may stand for the class 3, as it must among the keys of JSON. */
size_t classes_find_spelt(const classes *c, const label *y);
/* Refuses more classes than a model can have. */
bool classes_check_count(size_t count, fault *f);
bool classes_add(classes *c, const label *y, fault *f);
void classes_truncate(classes *c, size_t count);
/* Whether both have the same list, or both are open. */
bool classes_same_setting(const classes *a, const classes *b);
void classes_pack(const classes *c, buffer *out);
/* Refuses a label that is no class, and cannot become one. */
bool classes_check(const classes *c, const label *y, fault *f);

/* A binary model has one score column for its two classes. Others have one a class. */
static inline bool classes_are_binary(const classes *c) {
    return c->kind != CLASSES_OPEN && classes_count(c) == 2;
}

static inline size_t classes_columns(const classes *c) {
    return classes_are_binary(c) ? 1 : classes_count(c);
}

/* A view of the first classes, for reading them in order. It leaves out only an open model's. */
static inline classes classes_head(const classes *c, size_t count) {
    classes head = {c->kind, c->labels};
    if (c->kind == CLASSES_OPEN)
        head.labels.size = count * sizeof(label);
    return head;
}
