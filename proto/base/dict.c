#include "proto/base/dict.h"

#include <stdalign.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define HASH_NONFATAL_OOM 1
#define HASH_FUNCTION(key, size, hash) ((hash) = (unsigned)XXH3_64bits(key, size))
#include <uthash.h>

typedef struct dict_entry {
    UT_hash_handle hh;
    alignas(max_align_t) char value[];
} entry;

static entry *entry_of(const void *value) {
    return (entry *)(void *)((char *)value - offsetof(entry, value));
}

static void *value_of(entry *e) {
    return e ? e->value : NULL;
}

/* The linter would judge uthash's macros as if they were written here. */
// NOLINTBEGIN(readability-function-cognitive-complexity,readability-function-size,clang-analyzer-*)
void *dict_find(const dict *d, span key) {
    entry *found = NULL;
    HASH_FIND(hh, d->entries, key.data, key.size, found);
    return value_of(found);
}

void *dict_add(dict *d, span key, size_t value_size) {
    entry *e = calloc(1, sizeof *e + value_size + key.size + 1);
    if (e == NULL)
        return NULL;
    char *kept_key = memcpy(e->value + value_size, key.data, key.size);
    HASH_ADD_KEYPTR(hh, d->entries, kept_key, key.size, e);
    if (e->hh.tbl != NULL)
        return e->value;
    free(e);
    return NULL;
}

void dict_remove(dict *d, void *value) {
    entry *e = entry_of(value);
    HASH_DEL(d->entries, e);
    free(e);
}

void dict_fini(dict *d) {
    entry *e = d->entries;
    HASH_CLEAR(hh, d->entries);
    for (entry *next; e != NULL; e = next) {
        next = e->hh.next;
        free(e);
    }
}

static int compare_keys(const entry *a, const entry *b) {
    return strcmp(a->hh.key, b->hh.key);
}

void dict_sort(dict *d) {
    HASH_SRT(hh, d->entries, compare_keys);
}
// NOLINTEND(readability-function-cognitive-complexity,readability-function-size,clang-analyzer-*)

void *dict_ensure(dict *d, span key, size_t value_size) {
    void *value = dict_find(d, key);
    return value ? value : dict_add(d, key, value_size);
}

size_t dict_count(const dict *d) {
    return HASH_COUNT(d->entries);
}

void *dict_first(const dict *d) {
    return value_of(d->entries);
}

void *dict_next(const void *value) {
    return value_of(entry_of(value)->hh.next);
}

span dict_key(const void *value) {
    const entry *e = entry_of(value);
    return (span){e->hh.key, e->hh.keylen};
}
