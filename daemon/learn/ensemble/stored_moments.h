/* A feature's moments as they lie in the table, and their way into lanes and back. */
#pragma once

#include "daemon/learn/ensemble/moments.h"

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
