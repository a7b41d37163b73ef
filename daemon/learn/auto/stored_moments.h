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
enum { WORD_LAST_SEEN, WORD_ENERGY, WORD_COUNT_AND_OUTLIERS, WORD_GAP };

/* Also gives the number of examples since each feature was last seen. */
INLINE void moments_load(stored_moments *const four[LANES], uint32_t now, moments *m, lanes *absence) {
    word_lanes words[LANES];
    for (size_t j = 0; j < LANES; j++)
        memcpy(&words[j], (const char *)four[j] + offsetof(stored_moments, last_seen), sizeof words[j]);
    transpose_words(words);
    m->mean = (lanes){four[0]->mean, four[1]->mean, four[2]->mean, four[3]->mean};
    m->variance = (lanes){four[0]->variance, four[1]->variance, four[2]->variance, four[3]->variance};
    int_lanes counts = (int_lanes)words[WORD_COUNT_AND_OUTLIERS] & UINT16_MAX;
    int_lanes outliers = (int_lanes)words[WORD_COUNT_AND_OUTLIERS] >> 16;
    int_lanes between = (int_lanes)(now - 1 - words[WORD_LAST_SEEN]) & INT32_MAX;
    m->energy = WIDENED((float_lanes)words[WORD_ENERGY]);
    m->count = WIDENED(counts);
    m->outliers = WIDENED(outliers);
    m->gap = WIDENED((float_lanes)words[WORD_GAP]);
    *absence = WIDENED(between) + 1;
}

INLINE void moments_store(const moments *m, uint32_t now, stored_moments *const four[LANES]) {
    lanes energy = WHERE(m->energy < (double)FLT_MAX, m->energy, (double)FLT_MAX);
    word_lanes words[LANES] = {
        [WORD_LAST_SEEN] = (word_lanes){0} + now,
        [WORD_ENERGY] = (word_lanes)CONVERTED(energy, float_lanes),
        [WORD_COUNT_AND_OUTLIERS] =
            (word_lanes)CONVERTED(m->count, int_lanes) | (word_lanes)CONVERTED(m->outliers, int_lanes) << 16,
        [WORD_GAP] = (word_lanes)CONVERTED(m->gap, float_lanes),
    };
    transpose_words(words);
    for (size_t j = 0; j < LANES; j++) {
        four[j]->mean = m->mean[j];
        four[j]->variance = m->variance[j];
        memcpy((char *)four[j] + offsetof(stored_moments, last_seen), &words[j], sizeof words[j]);
    }
}
