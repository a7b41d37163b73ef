/* A feature's moments as they lie in the table, and their way into lanes and back. */
#pragma once

#include "daemon/learn/auto/moments.h"

#include <float.h>

/* Half a cache line. An import checks that each 8 bytes are a finite double, so the integers lie in the lower
 * halves, where they cannot spell anything else. */
typedef struct {
    double mean;
    double variance;
    uint32_t last_seen; /* the example's number, modulo 2^32 */
    float energy;
    uint16_t count;
    int16_t outliers;
    float gap;
} stored_moments;

/* The four words that follow the variance. */
enum { WORD_LAST_SEEN, WORD_ENERGY, WORD_COUNT_AND_OUTLIERS, WORD_GAP, WORDS };

/* transpose_in() reads the mean and the variance into `m`, and the four words, with a feature in each lane.
 * transpose_out() writes them back. */
#if LANES == 8

typedef VECTOR_OF(2 * LANES, uint32_t) word_pairs;

#define JOINED(a, b) __builtin_shufflevector(*(const quad *)(a), *(const quad *)(b), 0, 1, 2, 3, 4, 5, 6, 7)
#define LOW_HALF(v) __builtin_shufflevector(v, v, 0, 1, 2, 3)
#define HIGH_HALF(v) __builtin_shufflevector(v, v, 4, 5, 6, 7)
#define LOW_HALVES(a, b) __builtin_shufflevector(a, b, 0, 1, 2, 3, 8, 9, 10, 11)
#define HIGH_HALVES(a, b) __builtin_shufflevector(a, b, 4, 5, 6, 7, 12, 13, 14, 15)

/* Each vector starts with two features. The first round of shuffles gathers two fields of four features, and
 * the second one field of all eight. */
INLINE void transpose_in(stored_moments *const from[LANES], moments *m, word_lanes out[WORDS]) {
    lanes doubles[2];
    word_pairs words[2];
    for (size_t half = 0; half < 2; half++) {
        lanes a = JOINED(from[4 * half], from[4 * half + 1]);
        lanes b = JOINED(from[4 * half + 2], from[4 * half + 3]);
        doubles[half] = __builtin_shufflevector(a, b, 0, 4, 8, 12, 1, 5, 9, 13);
        words[half] = (word_pairs)__builtin_shufflevector(a, b, 2, 3, 6, 7, 10, 11, 14, 15);
    }
    m->mean = LOW_HALVES(doubles[0], doubles[1]);
    m->variance = HIGH_HALVES(doubles[0], doubles[1]);
    *(word_pairs *)&out[0] =
        __builtin_shufflevector(words[0], words[1], 0, 4, 8, 12, 16, 20, 24, 28, 1, 5, 9, 13, 17, 21, 25, 29);
    *(word_pairs *)&out[2] = __builtin_shufflevector(words[0], words[1], 2, 6, 10, 14, 18, 22, 26, 30, 3, 7,
                                                     11, 15, 19, 23, 27, 31);
}

INLINE void transpose_out(const moments *m, word_lanes in[WORDS], stored_moments *const to[LANES]) {
    word_pairs first =
        __builtin_shufflevector(in[0], in[1], 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    word_pairs last =
        __builtin_shufflevector(in[2], in[3], 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    lanes doubles[2] = {LOW_HALVES(m->mean, m->variance), HIGH_HALVES(m->mean, m->variance)};
    lanes words[2] = {
        (lanes)__builtin_shufflevector(first, last, 0, 8, 16, 24, 1, 9, 17, 25, 2, 10, 18, 26, 3, 11, 19, 27),
        (lanes)__builtin_shufflevector(first, last, 4, 12, 20, 28, 5, 13, 21, 29, 6, 14, 22, 30, 7, 15, 23,
                                       31)};
    for (size_t half = 0; half < 2; half++) {
        lanes a = __builtin_shufflevector(doubles[half], words[half], 0, 4, 8, 9, 1, 5, 10, 11);
        lanes b = __builtin_shufflevector(doubles[half], words[half], 2, 6, 12, 13, 3, 7, 14, 15);
        *(quad *)to[4 * half] = LOW_HALF(a);
        *(quad *)to[4 * half + 1] = HIGH_HALF(a);
        *(quad *)to[4 * half + 2] = LOW_HALF(b);
        *(quad *)to[4 * half + 3] = HIGH_HALF(b);
    }
}

#else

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

INLINE void transpose_in(stored_moments *const from[LANES], moments *m, word_lanes out[WORDS]) {
    for (size_t j = 0; j < LANES; j++)
        memcpy(&out[j], (const char *)from[j] + offsetof(stored_moments, last_seen), sizeof out[j]);
    transpose_words(out);
    m->mean = (lanes){from[0]->mean, from[1]->mean, from[2]->mean, from[3]->mean};
    m->variance = (lanes){from[0]->variance, from[1]->variance, from[2]->variance, from[3]->variance};
}

INLINE void transpose_out(const moments *m, word_lanes in[WORDS], stored_moments *const to[LANES]) {
    transpose_words(in);
    for (size_t j = 0; j < LANES; j++) {
        to[j]->mean = m->mean[j];
        to[j]->variance = m->variance[j];
        memcpy((char *)to[j] + offsetof(stored_moments, last_seen), &in[j], sizeof in[j]);
    }
}

#endif

/* Also gives the number of examples since each feature was last seen. */
INLINE void moments_load(stored_moments *const from[LANES], uint32_t now, moments *m, lanes *absence) {
    word_lanes words[WORDS];
    transpose_in(from, m, words);
    int_lanes counts = (int_lanes)words[WORD_COUNT_AND_OUTLIERS] & UINT16_MAX;
    int_lanes outliers = (int_lanes)words[WORD_COUNT_AND_OUTLIERS] >> 16;
    int_lanes between = (int_lanes)(now - 1 - words[WORD_LAST_SEEN]) & INT32_MAX;
    m->energy = WIDENED((float_lanes)words[WORD_ENERGY]);
    m->count = WIDENED(counts);
    m->outliers = WIDENED(outliers);
    m->gap = WIDENED((float_lanes)words[WORD_GAP]);
    *absence = WIDENED(between) + 1;
}

INLINE void moments_store(const moments *m, uint32_t now, stored_moments *const to[LANES]) {
    lanes energy = WHERE(m->energy < (double)FLT_MAX, m->energy, (double)FLT_MAX);
    word_lanes words[WORDS];
    words[WORD_LAST_SEEN] = (word_lanes){0} + now;
    words[WORD_ENERGY] = (word_lanes)CONVERTED(energy, float_lanes);
    words[WORD_COUNT_AND_OUTLIERS] =
        (word_lanes)CONVERTED(m->count, int_lanes) | (word_lanes)CONVERTED(m->outliers, int_lanes) << 16;
    words[WORD_GAP] = (word_lanes)CONVERTED(m->gap, float_lanes);
    transpose_out(m, words, to);
}
