/* Numbers feature indices 0, 1, 2... in the order of their adding, and finds them again. */
#pragma once

#include "daemon/table/pages.h"

#include "proto/base/hash_table.h"
#include "proto/base/pace.h"

typedef struct {
    pages memory;         /* of the buckets and of `indices` */
    hash_table positions; /* by index */
    uint32_t *indices;    /* by position */
    size_t count;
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

/* The bucket of `index`, or the free one where it belongs. */
static inline bucket *lookup_find(const lookup *l, uint32_t index) {
    return hash_table_find(&l->positions, index);
}

static inline void lookup_add(lookup *l, bucket *free_bucket, uint32_t index) {
    *free_bucket = bucket_of(index, (uint32_t)l->count);
    l->indices[l->count++] = index;
}
