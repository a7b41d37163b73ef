/* Eight linear models, the members, that learn from one stream and of which the best lately serves.
 *
 * For an example of weight w:
 *
 *     1. The members are judged, by scores that the latest labels have not helped (delay.h, contest.h).
 *     2. Each feature's value updates its centre μ and variance v (standardise.h, moments.h).
 *     3. Each member takes a direction d for each feature, and d₀ for its bias (members.h).
 *     4. With the slope g and curvature h of its loss, and q = d₀ + Σ d (x − μ):
 *
 *            step = w g / (1 + w h q),   θ += step d,   θ₀ += step (d₀ − Σ d μ)
 *
 * That is the implicit step, which cannot overshoot however large d or w is. The weights always apply to raw
 * values: centring only moves the bias against them. So the served model is plainly linear. */
#pragma once

#include "daemon/learn/ensemble/standardise.h"

enum { LABEL_DELAY };
enum { SCRATCH_DOUBLES = 9 }; /* for each feature of a row */

/* What one example's update works out. */
typedef struct {
    standardised x;
    quad *newton_directions; /* d for each feature. The other group's is quicker to work out again. */
    rates rates;
    double error;               /* w times the members' squared error */
    double reaches[MEMBERS];    /* q */
    double bias_moves[MEMBERS]; /* d₀ − Σ d μ */
} update;

_Static_assert(SCRATCH_DOUBLES == sizeof(standardised) / sizeof(double *) + QUAD, "the scratch has room");

INLINE void share_out_scratch(double *scratch, size_t features, update *u) {
    size_t n = whole_lanes(features);
    u->x = (standardised){scratch, scratch + n, scratch + 2 * n, scratch + 3 * n, scratch + 4 * n};
    u->newton_directions = (quad *)(scratch + 5 * n);
}

INLINE void rescore(ensemble e, const row *x, const update *u, double *scores) {
    memcpy(scores, e.state->biases, sizeof e.state->biases);
    for (size_t i = 0; i < x->count; i++)
        EACH_LANES (k)
            LANES_AT(scores, k) +=
                LANES_AT(feature_at(e, x, i)->weights, k) * (u->x.centre[i] + u->x.distance[i]);
}

/* Σ z a and Σ (z / √(H + 0.1)) a over the row, for a = x − μ and for a = μ. */
typedef struct {
    quad z_distance;
    quad root_distance;
    quad z_centre;
    quad root_centre;
} gradient_sums;

INLINE void add_up_gradients(const standardised *x, size_t count, gradient_sums *out) {
    gradient_sums sums = {0};
    for (size_t i = 0; i < count; i += QUAD) {
        sums.z_distance += QUAD_AT(x->z, i) * QUAD_AT(x->distance, i);
        sums.root_distance += QUAD_AT(x->z_per_root, i) * QUAD_AT(x->distance, i);
        sums.z_centre += QUAD_AT(x->z, i) * QUAD_AT(x->centre, i);
        sums.root_centre += QUAD_AT(x->z_per_root, i) * QUAD_AT(x->centre, i);
    }
    *out = sums;
}

INLINE void fetch_feature(const feature *f) {
    __builtin_prefetch(f->weights, 1);
    __builtin_prefetch(&f->moments, 1);
}

/* Step 3, with the sums that step 4 needs. Its loop waits on divisions, so it has time to fetch the features
 * of the row ahead. */
INLINE void find_directions(const column *c, size_t count, update *u) {
    const state *s = c->state;
    const standardised x = u->x;
    const rates r = u->rates;
    const feature *coming = (const feature *)c->cells;
    const row ahead = c->ahead ? *c->ahead : (row){0};
    quad *directions = u->newton_directions;
    quad reach = {0};
    quad drag = {0};
    for (size_t i = 0; i < count; i++) {
        if (i < ahead.count)
            fetch_feature(coming + ahead.indices[i]);
        quad d = directions[i] = NEWTON_DIRECTIONS(r, x.z[i], x.energy[i]);
        reach += d * x.distance[i];
        drag += d * x.centre[i];
    }
    for (size_t i = count; i < ahead.count; i++)
        fetch_feature(coming + ahead.indices[i]);
    gradient_sums sums;
    add_up_gradients(&x, count, &sums);
    members_bias_directions(&r, s->bias_energy, u->reaches);
    members_bias_directions(&r, s->bias_energy, u->bias_moves);
    QUAD_AT(u->reaches, NEWTON) += reach;
    QUAD_AT(u->bias_moves, NEWTON) -= drag;
    QUAD_AT(u->reaches, GRADIENT) += GRADIENT_DIRECTIONS(r, SUM(sums.z_distance), SUM(sums.root_distance));
    QUAD_AT(u->bias_moves, GRADIENT) -= GRADIENT_DIRECTIONS(r, SUM(sums.z_centre), SUM(sums.root_centre));
}

/* Step 4. Dropout takes the share λ w error (x − μ) d of each weight, and the bias makes up for it at μ. */
INLINE void descend(ensemble e, const row *row_x, const update *u, const losses *loss, double weight) {
    double steps[MEMBERS];
    EACH_GROUP (g) {
        quad damping = 1 + weight * QUAD_AT(loss->curvatures, g) * QUAD_AT(u->reaches, g);
        QUAD_AT(steps, g) = weight * QUAD_AT(loss->slopes, g) / damping;
        QUAD_AT(e.state->biases, g) += QUAD_AT(steps, g) * QUAD_AT(u->bias_moves, g);
    }
    const standardised x = u->x;
    const quad *directions = u->newton_directions;
    const rates stepped = {u->rates.adaptive * QUAD_AT(steps, GRADIENT),
                           u->rates.steady * QUAD_AT(steps, GRADIENT)};
    quad newton_steps = QUAD_AT(steps, NEWTON);
    quad dropout = u->rates.lambdas * u->error;
    quad drag = {0};
    for (size_t i = 0; i < row_x->count; i++) {
        double *theta = feature_at(e, row_x, i)->weights;
        quad dropped = dropout * x.distance[i] * directions[i] * QUAD_AT(theta, NEWTON);
        drag += dropped * x.centre[i];
        QUAD_AT(theta, NEWTON) += newton_steps * directions[i] - dropped;
        QUAD_AT(theta, GRADIENT) += GRADIENT_DIRECTIONS(stepped, x.z[i], x.z_per_root[i]);
    }
    QUAD_AT(e.state->biases, NEWTON) += drag;
}

/* Counts an example, and gives the members' scores for it as delay_scores() does. */
INLINE void begin_example(const column *c, const row *x, double *scores, double *judged) {
    state *s = c->state;
    s->t += 1;
    s->nonzeros += (double)x->count + 1;
    delay_scores(c, x, c->parameters[LABEL_DELAY], scores, judged);
}

extern const member_table ensemble_regressors, ensemble_choosers;

static inline void start_unstretched(column *c) {
    state *s = c->state;
    for (size_t k = 0; k < MEMBERS; k++)
        s->contest.stretches[k] = 1;
}

static inline serving serve_leader(const column *c) {
    const state *s = c->state;
    size_t leader = contest_leader(&s->contest);
    serving served = {.divisor = 1};
    served.terms[leader] = (term){s->contest.stretches[leader], s->biases[leader]};
    return served;
}

/* A feature that is always there acts by how it varies, and one that is mostly absent by its whole value. A
 * word or a category counts as 1, however common it is. */
static inline feature_facts describe_feature(const double *slots) {
    const stored_moments *m = &((const feature *)slots)->moments;
    double absence = m->variance > 0 && m->gap >= 1 ? 1 - 1 / (double)m->gap : 1;
    return (feature_facts){sqrt(m->variance + absence * m->mean * m->mean), m->count};
}

#define ENSEMBLE_FIELDS                                                                                      \
    .slots = SLOTS, .terms = MEMBERS, .scratch = SCRATCH_DOUBLES, .state_bytes = sizeof(state),              \
    .fetches_ahead = true, .serve = serve_leader, .describe = describe_feature
