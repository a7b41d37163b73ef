#include "proto/base/hash_table.h"

enum { FEWEST_BITS = 4 };

bool hash_table_reserve(hash_table *t, size_t entries) {
    size_t count = BUFFER_COUNT(&t->buckets, bucket);
    if (2 * entries <= count)
        return true;
    hash_table larger = {.bits = FEWEST_BITS};
    while ((size_t)1 << larger.bits < 2 * entries)
        larger.bits++;
    if (!buffer_grow_zeroed(&larger.buckets, sizeof(bucket) << larger.bits))
        return false;
    const bucket *all = BUFFER_ITEMS(&t->buckets, bucket);
    for (size_t i = 0; i < count; i++)
        if (!bucket_is_free(&all[i]))
            *hash_table_find(&larger, all[i].key - 1) = all[i];
    hash_table_fini(t);
    *t = larger;
    return true;
}
