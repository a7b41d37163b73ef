/* What is known of the values of one feature, from which its centre and scale follow. Only values that are
 * not 0 count. Each of the first few is taken in, and later only those of a sample of rows.
 *
 * A value that does not fit the scale is an outlier. A wild one, which is far too large, is learned as a
 * tamer value and kept out of the scale. A run of outliers, large or small, means that the column has a new
 * unit, or that its first values were wild. The moments then start afresh. But large values that come with
 * a rare label are what the model is there to notice, as in a burst of fraud, so they count against such a
 * run. */
#pragma once

#include "daemon/learn/arithmetic.h"

#define LARGE_OUTLIER 6.0F /* scales from the centre: at most one value in 36 lies beyond */
#define LARGE_STEP 2.0     /* what such a value adds to a run, of which a usual one takes 1 off */

enum { MOST_COUNTED_VALUES = 4096 }; /* from here on, the moments slowly forget */

/* It is stored as it lies in memory. An import checks that each four bytes are a finite float, so the
 * integers stay small enough to spell one. Zeroed, it has had no value. */
typedef struct {
    float mean;
    float deviation;  /* the standard one, about the mean */
    float gap;        /* the mean number of examples from one value to the next, or 0 if it is not known */
    int16_t outliers; /* a run's count: above 0 for large ones, and below 0 for small. Each ends the other. */
    uint16_t count;

    /* Most examples need only these four. */
    float centre;       /* μ. It is 0 unless the feature varies and most rows have it. */
    float scale;        /* σ, about that centre. It is negative while every value must be looked at. */
    float energy;       /* H, which is the learner's to add to */
    uint32_t last_seen; /* the example's number, as short_count() gives it */
} moments;

/* What the moments need to know of the example that has a value. */
typedef struct {
    double number; /* from 1 */
    uint32_t short_number;
    double sampling; /* one row in so many is sampled */
    bool is_sampled;
    double large_step; /* see large_run_step() */
} occasion;

/* What became of a value. */
typedef struct {
    float value; /* as it is to be learned */
    bool starts_afresh;
    float kept;       /* the share of the feature's weights that still fits its scale */
    float old_centre; /* the value at which the bias makes up for the rest */
} observation;

/* Takes in the first value, for moments whose scale is 0, and returns it as it is to be learned. */
float moments_start(moments *m, float value);
/* Takes in a later value that comes `absence` examples after the last. Call it if moments_need() says so. */
observation moments_observe(moments *m, float value, double absence, const occasion *now);
/* Sets the centre and the scale from the rest. */
void moments_find_scale(moments *m, bool may_centre);
/* The value as it would be learned, by moments that have had one. */
float moments_tame(const moments *m, float value);

/* The scale of a feature that has had one value alone is that value. It then tells nothing new, so words and
 * categories cost no more than this test. */
static inline bool moments_need(const moments *m, float value, const occasion *now) {
    return value != -m->scale && (now->is_sampled || fabsf(value - m->centre) > LARGE_OUTLIER * m->scale);
}

enum { SHORT_COUNTS = 1 << 30, FULLY_SAMPLED = 1024 };

static inline uint32_t short_count(double examples) {
    return (uint32_t)((uint64_t)clamp(examples, 0, 0x1p53) % SHORT_COUNTS);
}

/* All of the first rows are sampled, and then ever fewer, down to one in `thinnest`. Multiples of the golden
 * ratio spread evenly, and follow no period that a stream may have. */
static inline occasion occasion_of(double number, double thinnest, double large_step) {
    double sampling = clamp(number / FULLY_SAMPLED, 1, thinnest);
    return (occasion){number, short_count(number), sampling,
                      (double)(short_count(number) * 0x9E3779B9U) * sampling < 0x1p32, large_step};
}

/* What a large outlier adds to a run, when its label is so many times rarer than the mean label. A rare label
 * takes off less than the others add in the meantime, so values that have no bearing on the label always make
 * a run. */
static inline double large_run_step(double rarity) {
    return rarity <= 1 ? LARGE_STEP : 1 - rarity;
}
