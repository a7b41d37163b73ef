/* Compiled with -mavx2. Scattered weights are loaded one by one, since the gather instructions are slower on
 * many processors. */
#include "proto/scoring/linear/loops.h"

#include <immintrin.h>

INLINE __m256d four_values(const row *x, size_t i) {
    if (x->values == NULL)
        return _mm256_set1_pd(1);
    return _mm256_cvtps_pd(_mm_castsi128_ps(_mm_loadu_si128((const __m128i_u *)(x->values + i))));
}

typedef struct {
    size_t at[4];
} positions;

/* Loads are what these loops run short of, so each takes two indices. */
INLINE positions four_positions(const row *x, size_t i) {
    const u64le *two = (const u64le *)(x->indices + i);
    return (positions){{(uint32_t)two[0], two[0] >> 32, (uint32_t)two[1], two[1] >> 32}};
}

INLINE __m256d four_weights(const double *w, const row *x, size_t i) {
    if (x->indices == NULL)
        return _mm256_loadu_pd(w + i);
    positions p = four_positions(x, i);
    return _mm256_setr_pd(w[p.at[0]], w[p.at[1]], w[p.at[2]], w[p.at[3]]);
}

INLINE __m128d add_halves(__m256d v) {
    return _mm256_castpd256_pd128(v) + _mm256_extractf128_pd(v, 1);
}

/* A batch's rows lie end to end, and on sparse ones the processor's own prefetching falls behind. */
INLINE void fetch_input(const row *x, size_t i) {
    enum { FEATURES_AHEAD = 512 };
    if (x->indices != NULL)
        __builtin_prefetch(x->indices + i + FEATURES_AHEAD);
    if (x->indices != NULL && x->values != NULL)
        __builtin_prefetch(x->values + i + FEATURES_AHEAD);
}

/* Prefetches in one burst stall the processor. Spread among the sums, they overlap with them. */
INLINE double dot_shaped(const double *w, const row *ahead, const row *x) {
    __m256d low = _mm256_setzero_pd();
    __m256d high = low;
    size_t blocks = whole_blocks(x);
    size_t spread = ahead != NULL ? size_min(blocks, whole_blocks(ahead)) : 0;
    for (size_t i = 0; i < blocks; i += KERNEL_LANES) {
        if (i < spread)
            fetch_weights(w, ahead, i, i + KERNEL_LANES);
        fetch_input(x, i);
        low += four_weights(w, x, i) * four_values(x, i);
        high += four_weights(w, x, i + 4) * four_values(x, i + 4);
    }
    if (ahead != NULL)
        fetch_weights(w, ahead, spread, ahead->count);
    __m128d even_odd = add_halves(low + high);
    return (even_odd[0] + even_odd[1]) + dot_rest(w, 1, blocks, x);
}

INLINE void add_two(double *a, double *b, __m128d steps) {
    __m128d sums = _mm_setr_pd(*a, *b) + steps;
    *a = sums[0];
    *b = sums[1];
}

INLINE void add_four(double *w, const row *x, size_t i, __m256d steps) {
    if (x->indices == NULL) {
        _mm256_storeu_pd(w + i, _mm256_loadu_pd(w + i) + steps);
        return;
    }
    positions p = four_positions(x, i);
    add_two(w + p.at[0], w + p.at[1], _mm256_castpd256_pd128(steps));
    add_two(w + p.at[2], w + p.at[3], _mm256_extractf128_pd(steps, 1));
}

INLINE void add_shaped(double *w, double step, const row *x) {
    size_t i = 0;
    for (; i + 4 <= x->count; i += 4)
        add_four(w, x, i, _mm256_set1_pd(step) * four_values(x, i));
    add_rest(w, 1, i, step, x);
}

INLINE size_t pair_offset(const row *x, size_t i) {
    return 2 * (size_t)row_index(x, i);
}

INLINE __m256d two_pairs(const double *w, const row *x, size_t i) {
    if (x->indices == NULL)
        return _mm256_loadu_pd(w + 2 * i);
    return _mm256_loadu2_m128d(w + pair_offset(x, i + 1), w + pair_offset(x, i));
}

INLINE void store_two_pairs(double *w, const row *x, size_t i, __m256d pairs) {
    if (x->indices == NULL)
        _mm256_storeu_pd(w + 2 * i, pairs);
    else
        _mm256_storeu2_m128d(w + pair_offset(x, i + 1), w + pair_offset(x, i), pairs);
}

/* (a, b, c, d) as (a, a, b, b), and as (c, c, d, d). */
#define FRONT_TWICE(v) _mm256_permute4x64_pd(v, 0x50)
#define BACK_TWICE(v) _mm256_permute4x64_pd(v, 0xFA)

INLINE pair dot_pairs_shaped(const double *w, const row *x) {
    __m256d lanes[4] = {0};
    size_t blocks = whole_blocks(x);
    for (size_t i = 0; i < blocks; i += KERNEL_LANES) {
        fetch_input(x, i);
        __m256d low = four_values(x, i);
        __m256d high = four_values(x, i + 4);
        lanes[0] += two_pairs(w, x, i) * FRONT_TWICE(low);
        lanes[1] += two_pairs(w, x, i + 2) * BACK_TWICE(low);
        lanes[2] += two_pairs(w, x, i + 4) * FRONT_TWICE(high);
        lanes[3] += two_pairs(w, x, i + 6) * BACK_TWICE(high);
    }
    __m128d rest = _mm_setzero_pd();
    for (size_t i = blocks; i < x->count; i++)
        rest += _mm_loadu_pd(w + pair_offset(x, i)) * _mm_set1_pd(row_value(x, i));
    __m128d sum = add_halves((lanes[0] + lanes[2]) + (lanes[1] + lanes[3])) + rest;
    return (pair){sum[0], sum[1]};
}

INLINE void add_pairs_shaped(double *w, pair step, const row *x) {
    __m256d steps = _mm256_setr_pd(step.first, step.second, step.first, step.second);
    size_t i = 0;
    for (; i + 4 <= x->count; i += 4) {
        __m256d values = four_values(x, i);
        store_two_pairs(w, x, i, two_pairs(w, x, i) + steps * FRONT_TWICE(values));
        store_two_pairs(w, x, i + 2, two_pairs(w, x, i + 2) + steps * BACK_TWICE(values));
    }
    for (; i < x->count; i++) {
        double *at = w + pair_offset(x, i);
        _mm_storeu_pd(at, _mm_loadu_pd(at) + _mm256_castpd256_pd128(steps) * _mm_set1_pd(row_value(x, i)));
    }
}

static double dot(const double *w, const row *x) {
    return BY_SHAPE(x, dot_shaped, w, NULL);
}

static void add(double *w, const row *x, double step) {
    BY_SHAPE(x, add_shaped, w, step);
}

static pair dot_pairs(const double *w, const row *x) {
    return BY_SHAPE(x, dot_pairs_shaped, w);
}

static void add_pairs(double *w, const row *x, pair step) {
    BY_SHAPE(x, add_pairs_shaped, w, step);
}

static double dot_fetching(const double *w, const row *x, const row *ahead) {
    return BY_SHAPE(x, dot_shaped, w, ahead);
}

const kernels kernels_avx2 = {dot, add, dot_pairs, add_pairs, dot_fetching};
