#include "daemon/learn/moments.h"

#define SMALL_OUTLIER 3.0 /* times nearer to the mean, or to 0, than is usual */
#define TINY_RATIO 100.0  /* the same, for a tiny one */
#define WILDEST 30.0      /* scales: no value is learned as further from the centre */
#define LARGE_RUN 64.0
#define FREEZING_RUN 4.0 /* from this count on, the scale takes in no values */
#define JUMP 1.25        /* the growth of a scale that is still being found, at which the weights shrink */
#define WIDEST_CENTRED_GAP 2.0

/* With these bounds, neither a weight nor a score can overflow a float32. */
#define LEAST_SCALE 0x1p-100
#define LARGEST_VALUE 0x1p120

enum {
    YOUNG_COUNT = 32, /* up to here, each value is taken in */
    GUARDED_COUNT =
        48, /* up to here, a wild value may be the scale to come, and is taken in as it is tamed */
    SETTLED_COUNT = 256, /* up to here, the scale is still being found */
};

static double square(double number) {
    return number * number;
}

/* A centred feature is learned as 0 in the rows that lack it, so its centre and scale count those too. One
 * that never varies is left uncentred, or it would be 0. The scale has a floor, since float32 cannot tell
 * values apart that are much closer together than they are large. */
void moments_find_scale(moments *m, bool may_centre) {
    bool is_centred = may_centre && m->deviation > 0 && m->gap >= 1 && m->gap < WIDEST_CENTRED_GAP;
    double mean = m->mean;
    double presence = is_centred ? 1 / (double)m->gap : 1;
    double centre = is_centred ? presence * mean * (1 - 1 / (double)size_max(m->count, 1)) : 0;
    double variance = presence * (square(m->deviation) + square(mean - centre)) +
                      (1 - presence) * square(centre) + 0x1p-26 * square(mean);
    float scale = narrowed(at_least(sqrt(variance), LEAST_SCALE));
    m->centre = (float)centre;
    m->scale = m->count < YOUNG_COUNT || m->outliers != 0 ? -scale : scale;
}

float moments_tame(const moments *m, float value) {
    double reach = WILDEST * fabs((double)m->scale);
    return (float)clamp(clamp(value, m->centre - reach, m->centre + reach), -LARGEST_VALUE, LARGEST_VALUE);
}

float moments_start(moments *m, float value) {
    *m = (moments){.mean = (float)clamp(value, -LARGEST_VALUE, LARGEST_VALUE),
                   .gap = m->gap,
                   .last_seen = m->last_seen,
                   .count = 1};
    m->scale = -(float)at_least(fabs((double)m->mean), LEAST_SCALE);
    return m->mean;
}

static bool is_nearer_than_usual(const moments *m, double value, double times) {
    return square(times * value) < square(m->deviation) + square(m->mean) ||
           (m->centre != 0 && times * fabs(value - m->mean) < m->deviation);
}

static double run_after(const moments *m, double value, bool is_large, const occasion *now) {
    if (is_large)
        return at_least(at_least(m->outliers, 0) + now->large_step, 0);
    if (is_nearer_than_usual(m, value, SMALL_OUTLIER))
        return at_most(m->outliers, 0) - (is_nearer_than_usual(m, value, TINY_RATIO) ? TINY_COUNTS_AS : 1);
    return at_least(m->outliers - 1, 0);
}

/* Welford's update. In a run of large outliers the scale stands still, or it would grow to hide them. */
static void take_in(moments *m, double value, double rate) {
    if (m->count > GUARDED_COUNT && m->outliers >= FREEZING_RUN)
        return;
    double distance = value - m->mean;
    m->deviation = narrowed(sqrt((1 - rate) * (square(m->deviation) + rate * square(distance))));
    m->mean = (float)(m->mean + rate * distance);
}

/* Weights that were learned on smaller values would swamp the score, and go. Those from larger values are
 * merely too small, and stay. */
static observation start_afresh(moments *m, float value, bool has_grown) {
    float old_centre = m->mean / m->gap;
    return (observation){moments_start(m, value), .starts_afresh = true, .kept = has_grown ? 0 : 1,
                         old_centre};
}

observation moments_observe(moments *m, float value, double absence, const occasion *now) {
    if (m->deviation == 0 && value == m->mean)
        return (observation){value, .kept = 1};
    if (!(m->gap >= 1))
        m->gap = (float)at_least(absence, 1);

    double scale = fabs((double)m->scale);
    bool is_large = fabs((double)value - m->centre) > LARGE_OUTLIER * scale;
    double run = run_after(m, value, is_large, now);
    if (run >= LARGE_RUN || -run >= small_run_length(now->number / m->gap))
        return start_afresh(m, value, run > 0);
    observation seen = {moments_tame(m, value), .kept = 1, .old_centre = m->centre};
    m->outliers = (int16_t)(seen.value != value ? at_least(run, FREEZING_RUN) : run);

    /* A long tail is mostly in its few large values, so all of those count, each for as little as it would in
     * a sample. */
    bool is_young = m->count < YOUNG_COUNT;
    if (is_young || is_large || now->is_sampled) {
        if (m->count < MOST_COUNTED_VALUES && (is_young || now->is_sampled))
            m->count++;
        double rate = 1 / (m->count * (is_large && !is_young ? now->sampling : 1));
        m->gap += (float)(rate * (absence - m->gap));
        take_in(m, seen.value, rate);
    }
    moments_find_scale(m, true);
    if (m->count <= SETTLED_COUNT && fabs((double)m->scale) > JUMP * scale)
        seen.kept = (float)(scale / fabs((double)m->scale));
    return seen;
}
