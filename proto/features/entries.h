/* An entry is a feature's index and value in one number, by which a row's features are sorted. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/base/fault.h"

static inline uint64_t features_entry(uint32_t index, float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return (uint64_t)index << 32 | bits;
}

/* Sorts the entries, adds up their repeats, and appends those that are not 0 to the other two. */
bool entries_merge(buffer *entries, buffer *indices, buffer *values, size_t *count, fault *f);
