/* A hash table from 32-bit keys to 32-bit values, with linear probing and Fibonacci hashing, for inner loops
 * that a dict would be too slow for. No key may be UINT32_MAX. */
#pragma once

#include "proto/base/buffer.h"

typedef struct {
    uint32_t key; /* plus 1; 0 in a free bucket */
    uint32_t value;
} bucket;

/* Zero it, and give it buckets before any search. They must never all be in use. */
typedef struct {
    buffer buckets;
    unsigned bits; /* the logarithm of their number */
} hash_table;

/* Grows the table until so many entries leave it half free. False without memory, and nothing changes. */
bool hash_table_reserve(hash_table *t, size_t entries);

static inline void hash_table_fini(hash_table *t) {
    buffer_fini(&t->buckets);
}

static inline bucket bucket_of(uint32_t key, uint32_t value) {
    return (bucket){key + 1, value};
}

static inline bool bucket_is_free(const bucket *b) {
    return b->key == 0;
}

/* The place at which the search for a key begins. */
static inline size_t hash_table_home(const hash_table *t, uint32_t key) {
    return (size_t)((key * 0x9E3779B97F4A7C15U) >> (64 - t->bits));
}

/* The key's bucket, or else the free one in which to put it. */
static inline bucket *hash_table_find(const hash_table *t, uint32_t key) {
    bucket *all = BUFFER_ITEMS(&t->buckets, bucket);
    size_t place = hash_table_home(t, key);
    while (all[place].key != key + 1 && all[place].key != 0)
        place = (place + 1) & (((size_t)1 << t->bits) - 1);
    return &all[place];
}

static inline void hash_table_prefetch(const hash_table *t, uint32_t key) {
    __builtin_prefetch(&BUFFER_ITEMS(&t->buckets, bucket)[hash_table_home(t, key)]);
}
