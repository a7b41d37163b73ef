#pragma once

#include "proto/base/span.h"

/* One example's features: indices rising, no index twice, no value zero. Every form of input becomes this, so
 * the form cannot change a result. The arrays are borrowed. */
typedef struct {
    const u32le *indices; /* NULL: 0, 1, 2... */
    const f32le *values;  /* NULL: all 1 */
    size_t count;
} row;

static inline uint32_t row_index(const row *x, size_t i) {
    return x->indices ? x->indices[i] : (uint32_t)i;
}

static inline double row_value(const row *x, size_t i) {
    return x->values ? (double)x->values[i] : 1.0;
}
