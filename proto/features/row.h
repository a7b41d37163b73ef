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

static inline uint32_t row_index(const row *x, size_t i) {
    return x->indices ? x->indices[i] : (uint32_t)i;
}

static inline double row_value(const row *x, size_t i) {
    return x->values ? (double)x->values[i] : 1.0;
}
