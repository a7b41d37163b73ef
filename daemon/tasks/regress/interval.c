/* Adaptive conformal intervals (Gibbs and Candès, 2021), as a tracker of the errors' quantile (Angelopoulos,
 * Candès and Tibshirani, 2023). It works on the radius's logarithm, and so needs no scale. With α the share
 * of outcomes that may lie outside, and miss = 1 if an error is above the radius:
 *
 *     ln radius += γ (miss − α)
 *
 * Long steps follow a change quickly, and short ones keep the radius steady. So γ = 1 / n, where n is the
 * number of misses that were to be expected so far, which suits a stream that stays as it is. A fading sum of
 * miss − α tells when it does not: once that is beyond chance, n is cut back, and further each time in a row.
 *
 * A late label's error is set against the present radius. Against the one that it was served with, the radius
 * would go on moving the same way until the answers to its moves came in. */
#include "daemon/tasks/regress/regress.h"

#define SHORTEST_STEP 0.005
#define BEYOND_CHANCE 3.0 /* standard deviations of the fading sum */
#define LEAST_RADIUS 1e-9 /* of the unit */

/* The sum reaches back over 1,000 examples, or as near to that as 10 to 100 expected misses are. */
static void watch_for_change(interval_tracker *t, bool missed, double alpha) {
    double recent_misses = clamp(1000 * alpha, 10, 100);
    t->excess_misses = faded(t->excess_misses, 1 - alpha / recent_misses) + missed - alpha;
    if (fabs(t->excess_misses) <= BEYOND_CHANCE * sqrt((1 - alpha) * recent_misses / 2))
        return;
    t->expected_misses = fmin(t->expected_misses / 4, recent_misses / 10);
    t->excess_misses = 0;
}

void interval_note(interval_tracker *t, double error, double share, double unit) {
    if (t->radius == 0) {
        t->radius = error;
        return;
    }
    double alpha = 1 - share;
    bool missed = error > t->radius;
    t->expected_misses += alpha;
    double gamma = fmax(1 / fmax(t->expected_misses, 1), SHORTEST_STEP);
    if (missed)
        t->radius /= decay(gamma * share);
    else
        t->radius = fmax(t->radius * decay(gamma * alpha), LEAST_RADIUS * unit);
    watch_for_change(t, missed, alpha);
}
