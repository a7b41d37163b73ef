#include "daemon/table/lookup.h"

static inline void prefetch_later(const lookup *l, const uint32_t *indices, size_t i, size_t count) {
    enum { AHEAD = 32 };
    hash_table_prefetch(&l->positions, indices[size_min(i + AHEAD, count - 1)]);
}

bool lookup_resize(lookup *l, size_t capacity, pace *p) {
    lookup resized = {.positions.bits = (unsigned)__builtin_ctzll(2 * capacity)};
    if (!pages_resize(&resized.memory, capacity * LOOKUP_BYTES_PER_ENTRY))
        return false;
    bucket *buckets = (bucket *)resized.memory.cells;
    resized.positions.buckets = (buffer){(char *)buckets, 2 * capacity * sizeof *buckets};
    resized.indices = (uint32_t *)(buckets + 2 * capacity);
    for (size_t i = 0; i < l->count; i++) {
        prefetch_later(&resized, l->indices, i, l->count);
        lookup_add(&resized, lookup_find(&resized, l->indices[i]), l->indices[i]);
        pace_spend(p, LOOKUP_WORK);
    }
    lookup_fini(l);
    *l = resized;
    return true;
}

size_t lookup_number(lookup *l, uint32_t *indices, size_t count, size_t most_entries) {
    lookup copy = *l; /* which the compiler can keep in registers */
    size_t i = 0;
    for (; i < count; i++) {
        prefetch_later(&copy, indices, i, count);
        bucket *found = lookup_find(&copy, indices[i]);
        if (bucket_is_free(found)) {
            if (copy.count == most_entries)
                break;
            lookup_add(&copy, found, indices[i]);
        }
        indices[i] = found->value;
    }
    l->count = copy.count;
    return i;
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
