#include "proto/base/sort.h"

#include <stdlib.h>

enum { FEW_KEYS = 128 };

static int compare_keys(const void *a, const void *b) {
    uint64_t x = *(const uint64_t *)a;
    uint64_t y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

void sort_keys(uint64_t *keys, size_t count) {
    size_t sorted = 1;
    while (sorted < count && keys[sorted - 1] <= keys[sorted])
        sorted++;
    if (sorted < count && count > FEW_KEYS) {
        qsort(keys, count, sizeof *keys, compare_keys);
        return;
    }
    for (; sorted < count; sorted++) {
        uint64_t key = keys[sorted];
        size_t i = sorted;
        for (; i > 0 && keys[i - 1] > key; i--)
            keys[i] = keys[i - 1];
        keys[i] = key;
    }
}
