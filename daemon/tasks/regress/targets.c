/* Any scale of target, and wild ones.
 *
 * The units come from the first 16 different targets: their median, and their median distance from it. So one
 * wild value among them, even the very first, sets neither. What was learned in wrong units meanwhile was
 * small in those, and stays small in the right ones. After that the units never change, since a moving zero
 * would blur an exact rule. The learners follow any later change of scale themselves.
 *
 * A target is wild if it lies further outside the range of those believed than that range is wide. It is
 * counted, and not learned. But it triples the leeway, which then fades, so targets that have really moved,
 * or a long tail, are soon believed. */
#include "daemon/tasks/regress/regress.h"

#include <stdlib.h>

#define UNIT_TOLERANCE 8.0 /* units that are off by less than this factor are left as they are */
#define WILDEST_FIRST 30.0 /* median distances from the median */
#define LEAST_UNIT 1e-80
#define FARTHEST_IN_UNITS 1e14 /* which keeps a learner's float32 numbers finite */
#define LEEWAY_GROWTH 3.0
#define LEEWAY_KEPT 0.998
#define RECENT_EXAMPLES 1000.0
#define SERVED_WIDTHS 3.0 /* of the range, by which a prediction may lie outside it */

static int lowest_first(const void *left, const void *right) {
    const counted_value *a = left;
    const counted_value *b = right;
    return (a->value > b->value) - (a->value < b->value);
}

/* Of two in the middle, it is the lower. */
static double median_of(counted_value values[FIRST_TARGETS]) {
    qsort(values, FIRST_TARGETS, sizeof *values, lowest_first);
    double rest = 0;
    for (size_t i = 0; i < FIRST_TARGETS; i++)
        rest += values[i].count / 2;
    size_t i = 0;
    for (; i + 1 < FIRST_TARGETS && rest > values[i].count; i++)
        rest -= values[i].count;
    return rest > 0 ? values[i].value : 0;
}

/* Works out afresh all that follows from the first targets, of which `y` is the newest. */
static void review_first(target_scale *s, double y) {
    counted_value sorted[FIRST_TARGETS];
    memcpy(sorted, s->first, sizeof sorted);
    double median = median_of(sorted);
    for (counted_value *v = sorted; v < sorted + FIRST_TARGETS; v++)
        *v = (counted_value){fabs(v->value - median), v->value != median ? v->count : 0};
    double distance = median_of(sorted);
    bool fits = s->unit <= UNIT_TOLERANCE * distance && distance <= UNIT_TOLERANCE * s->unit;
    if (!fits || fabs(s->centre - median) > UNIT_TOLERANCE * distance) {
        s->centre = median;
        s->unit = distance > 0 ? fmax(distance, LEAST_UNIT) : 0;
        s->recent_mean = 0;
        s->recent_variance = distance > 0;
    }
    s->least = s->most = median;
    double sum = 0;
    double count = 0;
    for (const counted_value *v = s->first; v < s->first + FIRST_TARGETS; v++) {
        if (v->count == 0 || fabs(v->value - median) > WILDEST_FIRST * distance)
            continue;
        s->least = fmin(s->least, v->value);
        s->most = fmax(s->most, v->value);
        sum += v->value != y ? v->count * v->value : 0;
        count += v->value != y ? v->count : 0;
    }
    if (s->mean < s->least || s->mean > s->most)
        s->mean = count > 0 ? sum / count : median;
}

static void note_first(target_scale *s, double y) {
    if (s->first[FIRST_TARGETS - 1].count > 0)
        return;
    counted_value *own = s->first;
    while (own->count > 0 && own->value != y)
        own++;
    own->value = y;
    own->count += 1;
    if (own->count == 1)
        review_first(s, y);
}

static bool is_wild(const target_scale *s, double y) {
    double margin = (1 + s->leeway) * (s->most - s->least);
    return y < s->least - margin || y > s->most + margin ||
           fabs(y - s->centre) > FARTHEST_IN_UNITS * targets_unit(s);
}

bool targets_note(target_scale *s, double y, double weight) {
    note_first(s, y);
    if (is_wild(s, y)) {
        s->leeway = fmin(LEEWAY_GROWTH * (1 + s->leeway) - 1, FARTHEST_IN_UNITS);
        return false;
    }
    s->leeway = faded(s->leeway, LEEWAY_KEPT);
    s->least = fmin(s->least, y);
    s->most = fmax(s->most, y);
    s->count += 1;
    s->total_weight += weight;
    s->mean += weight / s->total_weight * (y - s->mean);

    double rate = 1 / fmin(s->count, RECENT_EXAMPLES);
    double distance = (y - s->centre) / targets_unit(s) - s->recent_mean;
    s->recent_mean += rate * distance;
    s->recent_variance = faded(s->recent_variance + rate * distance * distance, 1 - rate);
    return true;
}

bool targets_are_sound(const target_scale *s) {
    double least = fmin(fmin(s->count, s->total_weight), fmin(s->recent_variance, s->leeway));
    for (size_t i = 0; i < FIRST_TARGETS; i++)
        least = fmin(least, s->first[i].count);
    return fmin(least, s->most - s->least) >= 0;
}

score_bounds targets_bounds(const target_scale *s) {
    double margin = SERVED_WIDTHS * (s->most - s->least);
    return (score_bounds){s->least - margin, s->most + margin, s->centre + targets_unit(s) * s->recent_mean};
}
