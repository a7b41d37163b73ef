#include "daemon/learn/lookup.h"

#include <stdlib.h>

bool lookup_resize(lookup *l, size_t capacity) {
    lookup resized = {.bucket_bits = (unsigned)__builtin_ctzll(2 * capacity)};
    if (!pages_resize(&resized.memory, capacity * LOOKUP_BYTES_PER_ENTRY))
        return false;
    resized.buckets = (bucket *)resized.memory.cells;
    resized.indices = (uint32_t *)(resized.buckets + 2 * capacity);
    for (size_t i = 0; i < l->count; i++) {
        __builtin_prefetch(
            &resized.buckets[lookup_home(&resized, l->indices[i + 16 < l->count ? i + 16 : i])]);
        lookup_add(&resized, lookup_find(&resized, l->indices[i]), l->indices[i]);
    }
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
    pages_fini(&l->memory);
    *l = (lookup){0};
}
