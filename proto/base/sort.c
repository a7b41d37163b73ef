#include "proto/base/sort.h"

#include "proto/base/cpu.h"
#include "proto/base/span.h"

#include <stdlib.h>

enum { FEW_KEYS = 128, VERY_FEW_KEYS = 6, BLOCK = 16 };

static int compare_keys(const void *a, const void *b) {
    uint64_t x = *(const uint64_t *)a;
    uint64_t y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

/* Puts each key at its rank, which is how many keys have a smaller upper half. That takes more comparisons
 * than an insertion sort, but a vector makes many at once, and no branch depends on them. Leaves the keys as
 * they are if two share their upper half. */
INLINE bool place_by_rank(uint64_t *keys, size_t count) {
    int32_t uppers[FEW_KEYS];
    uint32_t ranks[FEW_KEYS];
    size_t padded = (count + BLOCK - 1) / BLOCK * BLOCK;
    memset(uppers + padded - BLOCK, 0, BLOCK * sizeof *uppers);
    for (size_t i = 0; i < count; i++)
        uppers[i] = (int32_t)(keys[i] >> 32 ^ 0x80000000U); /* vectors compare with a sign */
    for (size_t first = 0; first < count; first += BLOCK) {
        uint32_t smaller[BLOCK] = {0};
        for (size_t i = 0; i < count; i++)
#pragma GCC unroll 1
            for (size_t j = 0; j < BLOCK; j++)
                smaller[j] += uppers[i] < uppers[first + j];
        memcpy(ranks + first, smaller, sizeof smaller);
    }
    uint64_t sorted[FEW_KEYS];
    size_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        sorted[ranks[i]] = keys[i];
        sum += ranks[i];
    }
    if (sum != count * (count - 1) / 2)
        return false;
    memcpy(keys, sorted, count * sizeof *keys);
    return true;
}

FOR_AVX2 static bool place_by_rank_with_avx2(uint64_t *keys, size_t count) {
    return place_by_rank(keys, count);
}

void sort_keys(uint64_t *keys, size_t count) {
    size_t sorted = 1;
    while (sorted < count && keys[sorted - 1] <= keys[sorted])
        sorted++;
    if (sorted < count && count > FEW_KEYS) {
        qsort(keys, count, sizeof *keys, compare_keys);
        return;
    }
    if (count > sorted + VERY_FEW_KEYS &&
        (cpu_has_avx2() ? place_by_rank_with_avx2(keys, count) : place_by_rank(keys, count)))
        return;
    for (; sorted < count; sorted++) {
        uint64_t key = keys[sorted];
        size_t i = sorted;
        for (; i > 0 && keys[i - 1] > key; i--)
            keys[i] = keys[i - 1];
        keys[i] = key;
    }
}
