/* Durations, in buckets that double. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { HISTOGRAM_BOUNDS = 20, HISTOGRAM_FIRST_NS = 10000 };

typedef struct {
    uint64_t counts[HISTOGRAM_BOUNDS + 1];
    uint64_t sum_ns;
} histogram;

static inline void histogram_add(histogram *h, uint64_t ns) {
    size_t bucket = 0;
    while (bucket < HISTOGRAM_BOUNDS && ns > (uint64_t)HISTOGRAM_FIRST_NS << bucket)
        bucket++;
    h->counts[bucket]++;
    h->sum_ns += ns;
}
