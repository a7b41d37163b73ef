/* The members of auto. Each is a linear classifier of its own, and all take the same kind of step.
 *
 * A feature with the value x, the centre μ and the scale σ is learned as u = (x − μ) / σ. Its energy H sums
 * u² times the members' squared error e. With D for the mean number of features in an example, a member has
 * the direction
 *
 *     d = u / ((D + padding) / η + brake · H)
 *
 * for each feature, and d₀ for its bias, which is a feature with u = 1 and no padding. The padding keeps
 * a new feature in a short row from taking over what the bias should learn. With a brake of 1 that is a
 * diagonal Newton step, which settles. With 0 it never slows, and so follows drift. For an example of weight
 * w, whose loss has the slope g and the curvature h:
 *
 *     step = w g / (1 + w h (d₀ + Σ d u)),   Δθ = step · d / σ,   Δθ₀ = step · d₀ − Σ Δθ μ
 *
 * That is the implicit step, which cannot overshoot however large d or w is. The weights always apply to raw
 * values: centring only moves the bias against them. So the served model is plainly linear.
 *
 * The margin member descends the squared hinge loss, as AROW does, and also takes the share λ e u d off each
 * weight. That is the penalty to which dropout amounts (Wager, Wang and Liang, 2013). Both are for text. The
 * others descend the log loss. */
#pragma once

#include "daemon/learn/auto/lanes.h"
#include "daemon/learn/auto/state.h"

#define WANTED_MARGIN 2.0F
#define HINGE_CURVATURE (0.5F / WANTED_MARGIN)

/* An energy stops growing at so many times the mean weight. Steps thus stay long enough to move a float32,
 * however long the stream is. */
#define MOST_ENERGY 65536.0
#define HEAVIEST_WEIGHT 1e18 /* so that no energy overflows */

typedef struct {
    float etas[MOST_MEMBERS];
    float paddings[MOST_MEMBERS];
    float brakes[MOST_MEMBERS];
    float bias_brakes[MOST_MEMBERS];
    float lambda; /* of the margin member, whose brake must be no less */
} member_table;

static const member_table two_class_members = {
    .etas = {[ANNEALED] = 4, [MARGIN] = 35, [STEADY] = 9, [RESTLESS] = 30},
    .paddings = {[ANNEALED] = 10},
    .brakes = {[ANNEALED] = 1, [MARGIN] = 1.25F, [RESTLESS] = 0.25F},
    .bias_brakes = {[ANNEALED] = 4, [MARGIN] = 1, [RESTLESS] = 0.4F},
    .lambda = 0.25F,
};

/* There is no restless member, but its η is divided by too. */
static const member_table many_class_members = {
    .etas = {[ANNEALED] = 15, [MARGIN] = 400, [STEADY] = 5, [RESTLESS] = 1},
    .paddings = {[ANNEALED] = 20, [STEADY] = 10},
    .brakes = {[ANNEALED] = 0.6F, [MARGIN] = 3},
    .bias_brakes = {[ANNEALED] = 0.7F, [MARGIN] = 3},
    .lambda = 1,
};

/* What the steps of one example have in common. */
typedef struct {
    float weight;
    float most_energy;
    float priors[MOST_MEMBERS]; /* (D + padding) / η */
    float bias_priors[MOST_MEMBERS];
} step_terms;

INLINE step_terms step_terms_for(const member_table *members, const auto_sums *s, double weight) {
    step_terms terms = {(float)at_most(weight, HEAVIEST_WEIGHT),
                        (float)(MOST_ENERGY * clamp(s->total_weight / s->t, 1, HEAVIEST_WEIGHT))};
    float width = (float)(s->nonzeros / s->t);
    HALF_AT(terms.priors, 0) = (width + HALF_AT(members->paddings, 0)) * (1 / HALF_AT(members->etas, 0));
    HALF_AT(terms.bias_priors, 0) = width * (1 / HALF_AT(members->etas, 0));
    return terms;
}

/* A member's directions, for features or for classes that have these energies. */
INLINE lanes directions(const member_table *members, const step_terms *terms, size_t member, lanes u,
                        lanes energies) {
    if (members->brakes[member] == 0)
        return u * (1 / terms->priors[member]);
    return u / (terms->priors[member] + members->brakes[member] * energies);
}

/* How hard the squared hinge loss pulls, at these margins. */
INLINE lanes hinge_slopes(lanes margins) {
    return within(0.5F - margins * HINGE_CURVATURE, 0, 500);
}

/* A hinge's slope has no bound, so it counts as 1 at most. */
INLINE lanes squared_errors(lanes slopes) {
    return lesser(slopes * slopes, all_lanes(1));
}
