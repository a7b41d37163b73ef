#include "proto/scoring/linear/loops.h"

INLINE double dot_strided(const double *w, size_t stride, const row *x) {
    double lane[KERNEL_LANES] = {0};
    size_t blocks = whole_blocks(x);
    for (size_t i = 0; i < blocks; i += KERNEL_LANES)
        for (size_t j = 0; j < KERNEL_LANES; j++)
            lane[j] += w[stride * row_index(x, i + j)] * row_value(x, i + j);
    return sum_of_lanes(lane) + dot_rest(w, stride, blocks, x);
}

static double dot(const double *w, const row *x) {
    return BY_SHAPE(x, dot_strided, w, 1);
}

static void add(double *w, const row *x, double step) {
    BY_SHAPE(x, add_rest, w, 1, 0, step);
}

static pair dot_pairs(const double *w, const row *x) {
    return (pair){BY_SHAPE(x, dot_strided, w, 2), BY_SHAPE(x, dot_strided, w + 1, 2)};
}

static void add_pairs(double *w, const row *x, pair step) {
    BY_SHAPE(x, add_rest, w, 2, 0, step.first);
    BY_SHAPE(x, add_rest, w + 1, 2, 0, step.second);
}

static double dot_fetching(const double *w, const row *x, const row *ahead) {
    fetch_weights(w, ahead, 0, ahead->count);
    return dot(w, x);
}

const kernels kernels_portable = {dot, add, dot_pairs, add_pairs, dot_fetching};

const kernels *kernels_best(void) {
#ifdef __x86_64__
    if (cpu_has_avx2())
        return &kernels_avx2;
#endif
    return &kernels_portable;
}
