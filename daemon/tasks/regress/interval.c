/* Adaptive conformal intervals (Gibbs and Candès, 2021), as a tracker of the errors' quantile (Angelopoulos,
 * Candès and Tibshirani, 2023). It works on the radius's logarithm, and so needs no scale. With α the share
 * of outcomes that may lie outside, and miss = 1 if an error is above the radius:
 *
 *     ln radius += γ (miss − α)
 *
 * Adding that up over n examples shows that the share of misses differs from α by the change in ln radius
 * over γ n, whatever the data do. γ is larger at first, while the model improves fast.
 *
 * A late label's error is set against the present radius. Against the one that it was served with, the radius
 * would go on moving the same way until the answers to its moves came in. */
#include "daemon/tasks/regress/interval.h"

#include "proto/scoring/probability.h"

#define STEP 0.016        /* γ √α, so that the radius wavers alike for any α */
#define FIRST_STEPS 100.0 /* examples, up to which γ is much larger */
#define LARGEST_STEP 1.0
#define LEAST_RADIUS 1e-9 /* of the unit */
#define FARTHEST_ERROR                                                                                       \
    50.0 /* radii. A larger one pulls the radius along, as after a spell of exact answers. */

void interval_note(interval_tracker *t, double error, double share, double unit) {
    double alpha = 1 - share;
    t->examples += 1;
    double gamma = fmin(STEP / sqrt(alpha) *
                            (1 + 10 * FIRST_STEPS / (FIRST_STEPS + t->examples * t->examples / FIRST_STEPS)),
                        LARGEST_STEP);
    if (t->radius == 0)
        t->radius = error;
    else if (error > t->radius)
        t->radius = fmax(t->radius / decay(gamma * share), error / FARTHEST_ERROR);
    else
        t->radius = fmax(t->radius * decay(gamma * alpha), LEAST_RADIUS * unit);
}
