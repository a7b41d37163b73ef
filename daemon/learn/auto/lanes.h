/* Four numbers to an instruction. C's operators work on `lanes` lane by lane, and a plain number stands for
 * itself in every lane, so an equation reads the same as for one number. The lanes are four members, or four
 * features of a row. Lanes meet only in SUM, in one order, so every processor gives the same bits.
 *
 * These are macros because a function may not pass a vector unless all its callers are compiled for AVX. */
#pragma once

#include "proto/scoring/loops.h"

#include <math.h>

enum { LANES = 4 };

#define VECTOR_OF(type)                                                                                      \
    type __attribute__((vector_size(LANES * sizeof(type)), aligned(sizeof(type)), may_alias))

typedef VECTOR_OF(double) lanes;
typedef VECTOR_OF(float) float_lanes;
typedef VECTOR_OF(int32_t) int_lanes;
typedef VECTOR_OF(uint32_t) word_lanes;
/* What comparing lanes gives. Join them with & and |, and negate them with ~. */
typedef VECTOR_OF(int64_t) truths;

#define ALL_LANES(number) ((lanes){0} + (number))
/* Floats or integers as doubles. Written out, it compiles to one instruction, which CONVERTED does not. */
#define WIDENED(v) ((lanes){(double)(v)[0], (double)(v)[1], (double)(v)[2], (double)(v)[3]})
#define CONVERTED(vector, type) __builtin_convertvector(vector, type)

/* `condition ? a : b` in each lane. */
#define WHERE(condition, a, b)                                                                               \
    ((lanes)(((condition) & (truths)((a) - (lanes){0})) | (~(condition) & (truths)((b) - (lanes){0}))))
#define AT_LEAST_0(v) WHERE((v) > 0, v, 0)

#define HALVES_JOINED(t) (__builtin_shufflevector(t, t, 0, 1) | __builtin_shufflevector(t, t, 2, 3))
#define NONE(condition) ((HALVES_JOINED(condition)[0] | HALVES_JOINED(condition)[1]) == 0)
/* Whether a condition that seldom holds does so in any lane. */
#define ANY(condition) __builtin_expect(!NONE(condition), 0)

#define SUM(v) (((v)[0] + (v)[2]) + ((v)[1] + (v)[3]))
#define ROOTS(v) ((lanes){sqrt((v)[0]), sqrt((v)[1]), sqrt((v)[2]), sqrt((v)[3])})

/* The four numbers of an array from `first` on. They can be assigned to. */
#define LANES_AT(array, first) (*(lanes *)&(array)[first])
#define FLOATS_AT(array, first) (*(float_lanes *)&(array)[first])

/* Turns four rows of four words into four columns, and back. */
INLINE void transpose_words(word_lanes words[LANES]) {
    word_lanes low_ab = __builtin_shufflevector(words[0], words[1], 0, 4, 1, 5);
    word_lanes high_ab = __builtin_shufflevector(words[0], words[1], 2, 6, 3, 7);
    word_lanes low_cd = __builtin_shufflevector(words[2], words[3], 0, 4, 1, 5);
    word_lanes high_cd = __builtin_shufflevector(words[2], words[3], 2, 6, 3, 7);
    words[0] = __builtin_shufflevector(low_ab, low_cd, 0, 1, 4, 5);
    words[1] = __builtin_shufflevector(low_ab, low_cd, 2, 3, 6, 7);
    words[2] = __builtin_shufflevector(high_ab, high_cd, 0, 1, 4, 5);
    words[3] = __builtin_shufflevector(high_ab, high_cd, 2, 3, 6, 7);
}
