#pragma once

#include "proto/base/span.h"

/* One example's features: indices rising, no index twice, no value zero. Every form of input becomes this, so
 * the form cannot change a result. The arrays are borrowed. */
typedef struct {
    const u32le *indices; /* NULL: 0, 1, 2... */
    const f32le *values;  /* NULL: all 1 */
    size_t count;
    /* Optional: how many named numbers the example has, and then their rising indices. It lists those that
     * are 0 too, and so tells them from the ones that are absent. */
    const u32le *numbers;
} row;

static inline size_t row_number_count(const row *x) {
    return x->numbers ? x->numbers[0] : 0;
}

#define SAME_NUMBERS UINT32_MAX

/* Takes a row's `numbers` off the front of those of many rows. They lie end to end, with SAME_NUMBERS in
 * place of those of the row before, which may be NULL. */
static inline const u32le *row_take_numbers(const uint32_t **rest, const row *before) {
    const uint32_t *own = (*rest)++;
    if (*own == SAME_NUMBERS)
        return before ? before->numbers : NULL;
    *rest += *own;
    return *own > 0 ? own : NULL;
}

static inline uint32_t row_index(const row *x, size_t i) {
    return x->indices ? x->indices[i] : (uint32_t)i;
}

static inline double row_value(const row *x, size_t i) {
    return x->values ? (double)x->values[i] : 1.0;
}

/* The place of an index in the row, or its count if it is not there. It tries `guess` first. The search has
 * no branch, since nothing foretells a hashed index's place. */
static inline size_t row_find(const row *x, uint32_t index, size_t guess) {
    if (x->indices == NULL || x->count == 0)
        return size_min(index, x->count);
    if (guess < x->count && x->indices[guess] == index)
        return guess;
    size_t first = 0;
    for (size_t left = x->count; left > 1; left -= left / 2)
        first += x->indices[first + left / 2] <= index ? left / 2 : 0;
    return x->indices[first] == index ? first : x->count;
}
