/* Numbers feature indices 0, 1, 2... in the order of their adding, and finds them again. */
#pragma once

#include "daemon/table/pages.h"

#include "proto/base/pace.h"

typedef struct {
    uint32_t key; /* the index plus 1; 0 in a free bucket */
    uint32_t position;
} bucket;

typedef struct {
    pages memory; /* of both arrays */
    bucket *buckets;
    uint32_t *indices; /* by position */
    size_t count;
    unsigned bucket_bits;
} lookup;

enum { LOOKUP_BYTES_PER_ENTRY = 2 * sizeof(bucket) + sizeof(uint32_t), LOOKUP_WORK = 16 };

/* `capacity` is a power of two, and no less than the count. On failure nothing changes. */
bool lookup_resize(lookup *l, size_t capacity, pace *p);
/* Replaces each index by its position, adding the new ones. Stops at one that would make more than
 * `most_entries`, and returns how many it replaced. */
size_t lookup_number(lookup *l, uint32_t *indices, size_t count, size_t most_entries);
/* Forgets the newest entries, leaving `count`. */
void lookup_truncate(lookup *l, size_t count);
void lookup_fini(lookup *l);

static inline size_t lookup_home(const lookup *l, uint32_t index) {
    return (size_t)((index * 0x9E3779B97F4A7C15U) >> (64 - l->bucket_bits));
}

/* The bucket of `index`, or the free one where it belongs. */
static inline bucket *lookup_find(const lookup *l, uint32_t index) {
    size_t at = lookup_home(l, index);
    while (l->buckets[at].key != index + 1 && l->buckets[at].key != 0)
        at = (at + 1) & (((size_t)1 << l->bucket_bits) - 1);
    return &l->buckets[at];
}

static inline void lookup_add(lookup *l, bucket *free_bucket, uint32_t index) {
    *free_bucket = (bucket){index + 1, (uint32_t)l->count};
    l->indices[l->count++] = index;
}
