#include "daemon/learn/lookup.h"

#include <stdlib.h>

bool lookup_resize(lookup *l, size_t capacity) {
    lookup resized = {
        .buckets = calloc(2 * capacity, sizeof(bucket)),
        .indices = malloc(capacity * sizeof(uint32_t)),
        .bucket_bits = (unsigned)__builtin_ctzll(2 * capacity),
    };
    if (resized.buckets == NULL || resized.indices == NULL) {
        lookup_fini(&resized);
        return false;
    }
    for (size_t i = 0; i < l->count; i++)
        lookup_add(&resized, lookup_find(&resized, l->indices[i]), l->indices[i]);
    lookup_fini(l);
    *l = resized;
    return true;
}

/* Newest first, no entry that remains has probed past a bucket that is freed. */
void lookup_truncate(lookup *l, size_t count) {
    while (l->count > count)
        *lookup_find(l, l->indices[--l->count]) = (bucket){0};
}

void lookup_fini(lookup *l) {
    free(l->buckets);
    free(l->indices);
    *l = (lookup){0};
}
