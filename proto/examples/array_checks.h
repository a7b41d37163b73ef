/* Quick checks of packed arrays, which decide whether their rows can be used where they lie. */
#pragma once

#include "proto/base/span.h"

typedef struct {
    bool all_finite;
    bool any_zero;
} value_checks;

value_checks check_values(const f32le *values, size_t count);
/* How many indices are no greater than the one before. */
size_t count_descents(const u32le *indices, size_t count);
