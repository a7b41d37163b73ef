/* The members of the ensemble, and how far each moves a weight.
 *
 * With z = (x − μ) / v for a feature of centre μ and variance v, a member moves the feature's weight along
 *
 *     adaptive   z η / √(D (H + 0.1))       AdaGrad
 *     steady     z η / D                    never slows, and so follows drift
 *     annealed   z / (D / η + (1 + λ) H)    a diagonal Newton step, which settles
 *
 * where D is the mean number of features in an example, and H, the feature's energy, sums (x − μ)² / v times
 * the members' squared error. The bias is a feature with z = 1 and λ = 0, or in the first two kinds z = 2.
 *
 * A member with λ above 0 also decays the weights of the features at hand. That is the penalty to which
 * dropout amounts (Wager, Wang and Liang, 2013). */
#pragma once

#include "daemon/learn/ensemble/lanes.h"
#include "daemon/learn/linear/learner.h"
#include "proto/base/probability.h"

enum { MEMBERS = 8 };

/* Where the two groups start: the adaptive and steady members, and the annealed ones. */
enum { GRADIENT = 0, NEWTON = QUAD };
// NOLINTNEXTLINE(bugprone-macro-parentheses): g is the name of a variable
#define EACH_GROUP(g) for (size_t g = GRADIENT; g <= NEWTON; g += QUAD)
/* The same for what all members do alike, which takes as many at once as there are lanes. */
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define EACH_LANES(k) for (size_t k = 0; k < MEMBERS; k += LANES)

#define FIRST_ENERGY 0.1
#define WANTED_MARGIN 2.0

typedef struct {
    const char *names[MEMBERS];
    double etas[MEMBERS];
    double lambdas[MEMBERS];
    double brakes[MEMBERS]; /* 1 + λ, or less for a member that is to settle later */
} member_table;

/* The parts of the directions that are the same for all features. */
typedef struct {
    quad adaptive; /* η / √D, and 0 for the steady members */
    quad steady;   /* η / D, and 0 for the adaptive ones */
    quad prior;    /* D / η */
    quad brake;    /* what the annealed members multiply H by */
    quad lambdas;
} rates;

/* `width` is D. */
INLINE void members_rates(const member_table *members, double width, rates *r) {
    r->adaptive = QUAD_AT(members->etas, GRADIENT) * (quad){1, 1, 0, 0} / sqrt(width);
    r->steady = QUAD_AT(members->etas, GRADIENT) * (quad){0, 0, 1, 1} / width;
    r->prior = width / QUAD_AT(members->etas, NEWTON);
    r->brake = QUAD_AT(members->brakes, NEWTON);
    r->lambdas = QUAD_AT(members->lambdas, NEWTON);
}

/* The directions d of each group. `z_per_root` is z / √(H + 0.1). The first is linear in its arguments, so
 * given their sums over the features it gives the sum of d. */
#define GRADIENT_DIRECTIONS(r, z, z_per_root) ((r).adaptive * (z_per_root) + (r).steady * (z))
#define NEWTON_DIRECTIONS(r, z, energy) ((z) / ((r).prior + (r).brake * (energy)))

INLINE void members_bias_directions(const rates *r, double energy, double *d) {
    QUAD_AT(d, GRADIENT) = GRADIENT_DIRECTIONS(*r, 2, 2 / sqrt(energy + FIRST_ENERGY));
    QUAD_AT(d, NEWTON) = 1 / (r->prior + energy);
}

/* Each member's loss at its score: the slope g, which is how hard it pulls, and the curvature h. */
typedef struct {
    double slopes[MEMBERS];
    double curvatures[MEMBERS];
} losses;

/* The mean of the squared slopes. */
INLINE double members_squared_error(const losses *l) {
    double sum = 0;
    for (size_t k = 0; k < MEMBERS; k++)
        sum += l->slopes[k] * l->slopes[k];
    return sum / MEMBERS;
}
