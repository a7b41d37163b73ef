/* What the ensemble knows of a feature's values, from which it takes the feature's centre and scale. The
 * moments are of the values that are not zero. Each lane is one feature.
 *
 * A value that does not fit the scale is an outlier. A wild one, which is far too large, is learned as a
 * tamer value and kept out of the scale. A run of outliers, large or small, means that the column has a new
 * unit, or that its first values were wild. The moments then start afresh. */
#pragma once

#include "daemon/learn/ensemble/lanes.h"
#include "daemon/learn/linear/learner.h"

#define LARGE_OUTLIER 6.0 /* standard deviations from the centre: at most one value in 36 lies beyond */
#define SMALL_OUTLIER 3.0 /* times nearer to the centre, or to 0, than is usual */
#define TINY_RATIO 100.0  /* the same, for a tiny one */
#define WILDEST 30.0      /* standard deviations: no value is learned as further out */
#define LARGE_RUN 64.0    /* a large outlier counts LARGE_STEP towards this, and a usual value −1 */
#define LARGE_STEP 2.0
#define FREEZING_RUN 4.0     /* from this count on, the scale takes in no values */
#define SETTLED_COUNT 100.0  /* up to here, a feature's scale is still being found */
#define JUMP 1.5             /* the growth of the variance at which the weights then shrink with it */
#define MOST_COUNTED 65535.0 /* from here on, the moments slowly forget */

typedef struct {
    lanes count;
    lanes mean;
    lanes variance;
    lanes gap;      /* the mean number of examples from one value to the next */
    lanes outliers; /* a run's count: above 0 for large ones, and below 0 for small. Each ends the other. */
    lanes energy;   /* H */
} moments;

typedef struct {
    lanes centre;   /* μ */
    lanes variance; /* v, about that centre */
} scale;

/* A value on its way to being learned. */
typedef struct {
    lanes value;
    lanes per_count;
    lanes share; /* of the mean, that is the centre */
    scale scale;
    lanes kept;       /* the share of the feature's weights that still fits its scale */
    lanes old_centre; /* the value at which the bias makes up for the rest */
    bool
        constant; /* all lanes have only had this value, as words and categories do, so most steps are idle */
} observation;

/* A value that never varies is left uncentred, or it would be 0. The last term is a floor, which keeps the
 * weights small enough for their float32 copies to be of use. */
INLINE void find_scale(const moments *m, observation *o) {
    o->scale.centre = WHERE(m->variance > 0, o->share * m->mean, 0);
    lanes offset = m->mean - o->scale.centre;
    o->scale.variance = m->variance + offset * offset + 0x1p-26 * m->mean * m->mean;
}

/* Counts a value that comes `absence` examples after the last.
 *
 * An absent feature is not updated, so only one that is nearly always present can be centred. The centre's
 * share of the mean is the eighth power of how often the feature is present, and less at first. */
INLINE void moments_count(moments *m, const lanes *value, const lanes *absence, observation *o) {
    o->value = *value;
    o->kept = ALL_LANES(1);
    o->constant = NONE((m->variance != 0) | (m->outliers != 0) | (m->mean != *value));
    m->count = WHERE(m->count < MOST_COUNTED, m->count + 1, m->count);
    o->per_count = 1 / m->count;
    m->gap += o->per_count * (*absence - m->gap);
    lanes presence = 1 / m->gap;
    presence *= presence;
    presence *= presence;
    o->share = presence * presence * (1 - o->per_count);
}

/* Weights that were learned on smaller values would swamp the score, and go. Those from larger values are
 * merely too small, and stay. */
INLINE void start_afresh(moments *m, observation *o, size_t j) {
    o->kept[j] = m->outliers[j] > 0 ? 0 : 1;
    o->old_centre[j] = m->mean[j] / m->gap[j];
    m->count[j] = o->per_count[j] = 1;
    m->mean[j] = m->variance[j] = m->outliers[j] = m->energy[j] = 0;
}

INLINE void handle_outlier(moments *m, observation *o, size_t j, double t) {
    if (m->outliers[j] >= LARGE_RUN || -m->outliers[j] >= small_run_length(t / m->gap[j])) {
        start_afresh(m, o, j);
        return;
    }
    double distance = o->value[j] - o->scale.centre[j];
    if (m->count[j] > 1 && distance * distance > WILDEST * WILDEST * o->scale.variance[j]) {
        o->value[j] = o->scale.centre[j] + copysign(WILDEST * sqrt(o->scale.variance[j]), distance);
        m->outliers[j] = fmax(m->outliers[j], FREEZING_RUN);
    }
}

/* Finds the scale that the value meets, and follows the runs of outliers. `t` counts the examples. */
INLINE void moments_meet(moments *m, observation *o, double t) {
    find_scale(m, o);
    o->old_centre = o->scale.centre;
    if (o->constant)
        return;
    lanes x = o->value;
    lanes square = (x - o->scale.centre) * (x - o->scale.centre);
    truths large = (m->count > 1) & (square > LARGE_OUTLIER * LARGE_OUTLIER * o->scale.variance);
    lanes mean_square = m->variance + m->mean * m->mean;
    truths small = (SMALL_OUTLIER * SMALL_OUTLIER * square < o->scale.variance) |
                   (SMALL_OUTLIER * SMALL_OUTLIER * x * x < mean_square);
    truths tiny = (TINY_RATIO * TINY_RATIO * square < o->scale.variance) |
                  (TINY_RATIO * TINY_RATIO * x * x < mean_square);

    lanes large_run = AT_LEAST_0(m->outliers);
    lanes after_large = large_run + LARGE_STEP;
    lanes after_small = m->outliers - large_run - WHERE(tiny, TINY_COUNTS_AS, 1);
    lanes after_usual = AT_LEAST_0(m->outliers - 1);
    m->outliers = WHERE(large, after_large, WHERE(small, after_small, after_usual));

    truths odd = large | (m->outliers <= -SHORTEST_SMALL_RUN);
    if (ANY(odd))
        for (size_t j = 0; j < LANES; j++)
            handle_outlier(m, o, j, t);
}

/* Welford's update, and the scale that results. */
INLINE void moments_add(moments *m, observation *o) {
    if (o->constant)
        return;
    /* In a run of large outliers the scale stands still, or it would grow to hide them. */
    truths settled = m->count > SETTLED_COUNT;
    lanes rate = WHERE(settled & (m->outliers >= FREEZING_RUN), 0, o->per_count);
    lanes distance = o->value - m->mean;
    lanes variance = (1 - rate) * (m->variance + rate * distance * distance);
    m->mean += rate * distance;
    m->variance = WHERE(variance < 1e-250, 0, variance); /* which keeps it from the denormals */

    /* While the scale is being found, the weights shrink in step with its jumps. */
    lanes before = o->scale.variance;
    find_scale(m, o);
    truths jumped = ~settled & (m->count > 1) & (o->scale.variance > JUMP * before);
    if (ANY(jumped))
        o->kept = WHERE(jumped, ROOTS(before / o->scale.variance), o->kept);
}
