/* Several numbers to an instruction. C's operators work on these vectors lane by lane, and a plain number
 * stands for itself in every lane, so an equation reads the same as for one number.
 *
 * `lanes` are four features of a row, which never meet. A `quad` is four other numbers, such as a group of
 * members. Its lanes meet only in SUM,
 * in one order. So every processor gives the same bits.
 *
 * These are macros because a function may not pass a vector unless all its callers are compiled for AVX. */
#pragma once

#include "proto/scoring/linear/loops.h"

#include <math.h>

#define LANES 4

enum { QUAD = 4 };

#define VECTOR_OF(count, type)                                                                               \
    type __attribute__((vector_size((count) * sizeof(type)), aligned(sizeof(type)), may_alias))

typedef VECTOR_OF(QUAD, double) quad;
typedef VECTOR_OF(LANES, double) lanes;
typedef VECTOR_OF(LANES, float) float_lanes;
typedef VECTOR_OF(LANES, int32_t) int_lanes;
typedef VECTOR_OF(LANES, uint32_t) word_lanes;
typedef float_lanes __attribute__((aligned(1))) unaligned_floats;
/* What comparing lanes gives. Join them with & and |, and negate them with ~. */
typedef VECTOR_OF(LANES, int64_t) truths;

#define ALL_LANES(number) ((lanes){0} + (number))
#define CONVERTED(vector, type) __builtin_convertvector(vector, type)

/* `condition ? a : b` in each lane. */
#define WHERE(condition, a, b)                                                                               \
    ((lanes)(((condition) & (truths)((a) - (lanes){0})) | (~(condition) & (truths)((b) - (lanes){0}))))
#define AT_LEAST_0(v) WHERE((v) > 0, v, 0)

/* WIDENED gives floats or integers as doubles. LAST_VALUES widens the floats at the end of a row, up to the
 * one numbered `last`, and fills the other lanes with numbers that are not 0. */
/* Written out, it compiles to one instruction, which CONVERTED does not. */
#define WIDENED(v) ((lanes){(double)(v)[0], (double)(v)[1], (double)(v)[2], (double)(v)[3]})
#define HALVES_JOINED(t) (__builtin_shufflevector(t, t, 0, 1) | __builtin_shufflevector(t, t, 2, 3))
#define NONE(condition) ((HALVES_JOINED(condition)[0] | HALVES_JOINED(condition)[1]) == 0)
#define ROOTS(v) ((lanes){sqrt((v)[0]), sqrt((v)[1]), sqrt((v)[2]), sqrt((v)[3])})
#define LAST_VALUES(floats, last)                                                                            \
    ((lanes){(double)(floats)[0], (double)(floats)[size_min(1, last)], (double)(floats)[last], 1})

/* Whether a condition that seldom holds does so in any lane. */
#define ANY(condition) __builtin_expect(!NONE(condition), 0)

#define SUM(four) (((four)[0] + (four)[2]) + ((four)[1] + (four)[3]))

/* The numbers of an array from `first` on. They can be assigned to. */
#define QUAD_AT(array, first) (*(quad *)&(array)[first])
#define LANES_AT(array, first) (*(lanes *)&(array)[first])
#define FLOATS_AT(array, first) (*(float_lanes *)&(array)[first])
