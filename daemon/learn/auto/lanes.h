/* Eight float32 numbers to an instruction. C's operators work on `lanes` one lane at a time, and a plain
 * number stands for itself in every lane, so an equation reads the same as for one number.
 *
 * There are eight on every processor, and they meet only in one order. So the bits are the same whether a
 * compiler makes one instruction of an operation, or two, or eight. */
#pragma once

#include "proto/base/cpu.h"
#include "proto/base/span.h"

#include <math.h>

#ifdef __AVX__
#include <immintrin.h>
#endif

enum { LANES = 8, HALF = LANES / 2 };

#define VECTOR_OF(count, type)                                                                               \
    type __attribute__((vector_size((count) * sizeof(type)), aligned(sizeof(type)), may_alias))

typedef VECTOR_OF(LANES, float) lanes;
typedef VECTOR_OF(LANES, uint32_t) words;
typedef VECTOR_OF(HALF, float) half_lanes;
typedef VECTOR_OF(HALF, double) half_doubles;
/* What comparing lanes gives, with −1 for true. Join them with & and |, and negate them with ~. */
typedef VECTOR_OF(LANES, int32_t) truths;

/* The numbers of an array from `first` on. They can be assigned to. */
#define LANES_AT(array, first) (*(lanes *)&(array)[first])
#define INTEGERS_AT(array, first) (*(truths *)&(array)[first])
#define HALF_AT(array, first) (*(half_lanes *)&(array)[first])
#define DOUBLES_AT(array, first) (*(half_doubles *)&(array)[first])

#define LANE_NUMBERS ((truths){0, 1, 2, 3, 4, 5, 6, 7})

INLINE size_t whole_lanes(size_t count) {
    return (count + LANES - 1) / LANES * LANES;
}

INLINE lanes all_lanes(float number) {
    return (lanes){number, number, number, number, number, number, number, number};
}

/* `condition ? a : b` in each lane. */
INLINE lanes where(truths condition, lanes a, lanes b) {
    return (lanes)((condition & (truths)a) | (~condition & (truths)b));
}

INLINE lanes only_where(truths condition, lanes a) {
    return (lanes)(condition & (truths)a);
}

INLINE lanes magnitudes(lanes a) {
    return (lanes)((truths)a & INT32_MAX);
}

/* The compiler does not find the one instruction that each of these three is. */

/* A bit for each lane that is true. */
INLINE unsigned true_lanes(truths condition) {
#ifdef __AVX__
    return (unsigned)_mm256_movemask_ps((__m256)condition);
#else
    unsigned bits = 0;
    for (unsigned j = 0; j < LANES; j++)
        bits |= (unsigned)condition[j] & 1U << j;
    return bits;
#endif
}

INLINE lanes lesser(lanes a, lanes b) {
#ifdef __AVX__
    return _mm256_min_ps(a, b);
#else
    return where(a < b, a, b);
#endif
}

INLINE lanes greater(lanes a, lanes b) {
#ifdef __AVX__
    return _mm256_max_ps(a, b);
#else
    return where(a > b, a, b);
#endif
}

INLINE lanes within(lanes a, float least, float most) {
    return lesser(greater(a, all_lanes(least)), all_lanes(most));
}

INLINE lanes joined(half_lanes low, half_lanes high) {
    return __builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7);
}

INLINE half_lanes low_half(lanes a) {
    return __builtin_shufflevector(a, a, 0, 1, 2, 3);
}

INLINE half_lanes high_half(lanes a) {
    return __builtin_shufflevector(a, a, 4, 5, 6, 7);
}

/* Written out, it compiles to one instruction. */
INLINE half_doubles as_doubles(half_lanes a) {
    return (half_doubles){(double)a[0], (double)a[1], (double)a[2], (double)a[3]};
}

INLINE half_lanes as_floats(half_doubles a) {
    return __builtin_convertvector(a, half_lanes);
}

INLINE lanes lanes_of_doubles(const double *numbers) {
    return joined(as_floats(DOUBLES_AT(numbers, 0)), as_floats(DOUBLES_AT(numbers, HALF)));
}

INLINE void add_to_doubles(double *numbers, lanes a) {
    DOUBLES_AT(numbers, 0) += as_doubles(low_half(a));
    DOUBLES_AT(numbers, HALF) += as_doubles(high_half(a));
}

INLINE float sum_of(lanes a) {
    half_lanes four = low_half(a) + high_half(a);
    return (four[0] + four[2]) + (four[1] + four[3]);
}

INLINE float greatest_of(lanes a) {
    a = greater(a, __builtin_shufflevector(a, a, 4, 5, 6, 7, 0, 1, 2, 3));
    a = greater(a, __builtin_shufflevector(a, a, 2, 3, 0, 1, 6, 7, 4, 5));
    return greater(a, __builtin_shufflevector(a, a, 1, 0, 3, 2, 5, 4, 7, 6))[0];
}

/* Turns four rows of four numbers into four columns, in each half of the lanes. */
INLINE void transpose(lanes rows[HALF]) {
    lanes low_ab = __builtin_shufflevector(rows[0], rows[1], 0, 8, 1, 9, 4, 12, 5, 13);
    lanes high_ab = __builtin_shufflevector(rows[0], rows[1], 2, 10, 3, 11, 6, 14, 7, 15);
    lanes low_cd = __builtin_shufflevector(rows[2], rows[3], 0, 8, 1, 9, 4, 12, 5, 13);
    lanes high_cd = __builtin_shufflevector(rows[2], rows[3], 2, 10, 3, 11, 6, 14, 7, 15);
    rows[0] = __builtin_shufflevector(low_ab, low_cd, 0, 1, 8, 9, 4, 5, 12, 13);
    rows[1] = __builtin_shufflevector(low_ab, low_cd, 2, 3, 10, 11, 6, 7, 14, 15);
    rows[2] = __builtin_shufflevector(high_ab, high_cd, 0, 1, 8, 9, 4, 5, 12, 13);
    rows[3] = __builtin_shufflevector(high_ab, high_cd, 2, 3, 10, 11, 6, 7, 14, 15);
}

/* The sum of each of four vectors. It overwrites them. */
INLINE half_lanes sums_of(lanes four[HALF]) {
    transpose(four);
    lanes halves = (four[0] + four[1]) + (four[2] + four[3]);
    return low_half(halves) + high_half(halves);
}

/* e^a for a ≤ 0, to six digits, as 2^k e^r with |r| ≤ ln(2)/2. It stops at e^−30, so that the square of a
 * probability is no denormal. */
INLINE lanes exponentials(lanes a) {
    const float rounder = 0x1.8p23F; /* adding it leaves the nearest integer in the low bits */
    a = within(a, -30, 0);
    lanes shifted = a * (float)M_LOG2E + rounder;
    lanes r = a - (shifted - rounder) * (float)M_LN2;
    lanes r2 = r * r;
    lanes series = (1 + r) + r2 * ((1.F / 2 + r * (1.F / 6)) + r2 * (1.F / 24 + r * (1.F / 120)));
    return series * (lanes)(((words)shifted + 127) << 23);
}

INLINE lanes sigmoids(lanes log_odds) {
    lanes e = exponentials(-magnitudes(log_odds));
    return where(log_odds > 0, all_lanes(1), e) / (1 + e);
}
