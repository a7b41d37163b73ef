/* A map from bytes to values that it allocates, in the order of their adding. A zeroed dict is empty. A value
 * keeps its address until it is removed. */
#pragma once

#include "proto/base/span.h"

typedef struct {
    struct dict_entry *entries;
} dict;

/* The value being visited may be removed. */
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments declare variables
#define DICT_EACH(type, item, d)                                                                             \
    for (type *item = dict_first(d), *item##_next; item && (item##_next = dict_next(item), true);            \
         item = item##_next)
// NOLINTEND(bugprone-macro-parentheses)

void *dict_find(const dict *d, span key);
/* Adds a key that is absent, and returns its zeroed value or NULL. */
void *dict_add(dict *d, span key, size_t value_size);
/* Finds the key, or else adds it. */
void *dict_ensure(dict *d, span key, size_t value_size);
void dict_remove(dict *d, void *value);
/* Reorders the values by their keys, taken as text. */
void dict_sort(dict *d);
void dict_fini(dict *d);
size_t dict_count(const dict *d);
void *dict_first(const dict *d);
void *dict_next(const void *value);
/* A terminator follows the key's bytes. */
span dict_key(const void *value);
