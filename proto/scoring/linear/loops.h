/* The plain loops that both sets of kernels are made of. Each set compiles them for its own CPU. */
#pragma once

#include "proto/base/cpu.h"
#include "proto/scoring/linear/kernels.h"

/* Calls `loop(..., row)` in a way that lets the compiler drop the tests for absent arrays from each copy. */
#define BY_SHAPE(x, loop, ...)                                                                               \
    ((x)->indices == NULL  ? loop(__VA_ARGS__, &(row){NULL, (x)->values, (x)->count})                        \
     : (x)->values == NULL ? loop(__VA_ARGS__, &(row){(x)->indices, NULL, (x)->count})                       \
                           : loop(__VA_ARGS__, &(row){(x)->indices, (x)->values, (x)->count}))

INLINE size_t whole_blocks(const row *x) {
    return x->count - x->count % KERNEL_LANES;
}

INLINE double sum_of_lanes(const double lane[KERNEL_LANES]) {
    double even = (lane[0] + lane[4]) + (lane[2] + lane[6]);
    double odd = (lane[1] + lane[5]) + (lane[3] + lane[7]);
    return even + odd;
}

INLINE double dot_rest(const double *w, size_t stride, size_t from, const row *x) {
    double sum = 0;
    for (size_t i = from; i < x->count; i++)
        sum += w[stride * row_index(x, i)] * row_value(x, i);
    return sum;
}

INLINE void add_rest(double *w, size_t stride, size_t from, double step, const row *x) {
    for (size_t i = from; i < x->count; i++)
        w[stride * row_index(x, i)] += step * row_value(x, i);
}

INLINE void fetch_weights(const double *w, const row *x, size_t from, size_t to) {
    for (size_t i = from; i < to; i++)
        __builtin_prefetch(w + x->indices[i]);
}
