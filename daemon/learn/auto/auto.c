/* Eight linear classifiers, the members, that learn from one stream and of which the best lately serves.
 *
 * For an example of weight w and label y:
 *
 *     1. The members are judged, by scores that the latest labels have not helped (delay.h, contest.h).
 *     2. Each feature's value updates its centre μ and variance v (standardise.h, moments.h).
 *     3. Each member takes a direction d for each feature, and d₀ for its bias (members.h).
 *     4. With the slope g and curvature h of its loss, and q = d₀ + Σ d (x − μ):
 *
 *            step = y w g / (1 + w h q),   θ += step d,   θ₀ += step (d₀ − Σ d μ)
 *
 * That is the implicit step, which cannot overshoot however large d or w is. The weights always apply to raw
 * values: centring only moves the bias against them. So the served model is plainly linear. */
#include "daemon/learn/auto/standardise.h"

enum { LABEL_DELAY };

/* What one example's update works out. */
typedef struct {
    standardised x;
    lanes *newton_directions; /* d for each feature. The other group's is quicker to work out again. */
    rates rates;
    double error;               /* w times the members' squared error */
    double reaches[MEMBERS];    /* q */
    double bias_moves[MEMBERS]; /* d₀ − Σ d μ */
} update;

enum { SCRATCH_DOUBLES = sizeof(standardised) / sizeof(double *) + LANES };

INLINE ensemble ensemble_of(const column *c) {
    return (ensemble){c->state, (feature *)c->cells};
}

INLINE void share_out_scratch(double *scratch, size_t features, update *u) {
    size_t n = whole_lanes(features);
    u->x = (standardised){scratch, scratch + n, scratch + 2 * n, scratch + 3 * n, scratch + 4 * n};
    u->newton_directions = (lanes *)(scratch + 5 * n);
}

INLINE void rescore(ensemble e, const row *x, const update *u, double *scores) {
    memcpy(scores, e.state->biases, sizeof e.state->biases);
    for (size_t i = 0; i < x->count; i++)
        EACH_GROUP (g)
            LANES_AT(scores, g) +=
                LANES_AT(feature_at(e, x, i)->weights, g) * (u->x.centre[i] + u->x.distance[i]);
}

/* Σ a b over the row. */
INLINE double sum_of_products(const double *a, const double *b, size_t count) {
    lanes sums = {0};
    for (size_t first = 0; first < count; first += LANES)
        sums += LANES_AT(a, first) * LANES_AT(b, first);
    return SUM(sums);
}

/* Step 3, with the sums that step 4 needs. */
INLINE void find_directions(const state *s, size_t count, update *u) {
    const standardised x = u->x;
    const rates r = u->rates;
    lanes *directions = u->newton_directions;
    lanes reach = {0};
    lanes drag = {0};
    for (size_t i = 0; i < count; i++) {
        lanes d = directions[i] = NEWTON_DIRECTIONS(r, x.z[i], x.energy[i]);
        reach += d * x.distance[i];
        drag += d * x.centre[i];
    }
    members_bias_directions(&r, s->bias_energy, u->reaches);
    members_bias_directions(&r, s->bias_energy, u->bias_moves);
    LANES_AT(u->reaches, NEWTON) += reach;
    LANES_AT(u->bias_moves, NEWTON) -= drag;
    LANES_AT(u->reaches, GRADIENT) += GRADIENT_DIRECTIONS(r, sum_of_products(x.z, x.distance, count),
                                                          sum_of_products(x.z_per_root, x.distance, count));
    LANES_AT(u->bias_moves, GRADIENT) -= GRADIENT_DIRECTIONS(r, sum_of_products(x.z, x.centre, count),
                                                             sum_of_products(x.z_per_root, x.centre, count));
}

/* Step 4. Dropout takes the share λ w error (x − μ) d of each weight, and the bias makes up for it at μ. */
INLINE void descend(ensemble e, const row *row_x, const update *u, const losses *loss, double y,
                    double weight) {
    double steps[MEMBERS];
    EACH_GROUP (g) {
        lanes damping = 1 + weight * LANES_AT(loss->curvatures, g) * LANES_AT(u->reaches, g);
        LANES_AT(steps, g) = y * weight * LANES_AT(loss->slopes, g) / damping;
        LANES_AT(e.state->biases, g) += LANES_AT(steps, g) * LANES_AT(u->bias_moves, g);
    }
    const standardised x = u->x;
    const lanes *directions = u->newton_directions;
    const rates stepped = {u->rates.adaptive * LANES_AT(steps, GRADIENT),
                           u->rates.steady * LANES_AT(steps, GRADIENT)};
    lanes newton_steps = LANES_AT(steps, NEWTON);
    lanes dropout = LANES_AT(member_lambdas, NEWTON) * u->error;
    lanes drag = {0};
    for (size_t i = 0; i < row_x->count; i++) {
        double *theta = feature_at(e, row_x, i)->weights;
        lanes dropped = dropout * x.distance[i] * directions[i] * LANES_AT(theta, NEWTON);
        drag += dropped * x.centre[i];
        LANES_AT(theta, NEWTON) += newton_steps * directions[i] - dropped;
        LANES_AT(theta, GRADIENT) += GRADIENT_DIRECTIONS(stepped, x.z[i], x.z_per_root[i]);
    }
    LANES_AT(e.state->biases, NEWTON) += drag;
}

INLINE double learn_shaped(const column *c, double y, double weight, const row *x) {
    ensemble e = ensemble_of(c);
    state *s = e.state;
    s->t += 1;
    s->positives += y > 0;
    s->nonzeros += (double)x->count + 1;

    double scores[MEMBERS];
    double judged[MEMBERS];
    delay_scores(e, x, c->memo, c->parameters[LABEL_DELAY], scores, judged);
    size_t leader = contest_leader(&s->contest);
    double served = s->contest.stretches[leader] * scores[leader];
    contest_judge(&s->contest, judged, y, weight, s->t);

    losses loss;
    update u;
    members_losses(scores, y, &loss);
    u.error = weight * members_squared_error(&loss);
    s->bias_energy += u.error;
    share_out_scratch(c->scratch, x->count, &u);
    double label_share = (y > 0 ? s->positives : s->t - s->positives) / s->t;
    if (standardise(e, x, (example_facts){u.error, large_run_step(label_share)}, u.x)) {
        rescore(e, x, &u, scores);
        members_losses(scores, y, &loss);
    }

    members_rates(s->nonzeros / s->t, &u.rates);
    find_directions(s, x->count, &u);
    descend(e, x, &u, &loss, y, weight);
    return served;
}

FOR_AVX2 static double learn_with_avx2(column c, const row *x, double y, double weight) {
    return BY_SHAPE(x, learn_shaped, &c, y, weight);
}

static double learn(column *c, const row *x, double y, double weight) {
    c->touched = true;
    if (c->kernels == &kernels_portable)
        return learn_shaped(c, y, weight, x);
    return learn_with_avx2(*c, x, y, weight);
}

static void start(column *c) {
    state *s = c->state;
    contest_start(&s->contest);
}

static void write_memo(const column *c, const row *x, void *out) {
    delay_write_memo(ensemble_of(c), x, out);
}

static serving serve(const column *c) {
    const state *s = c->state;
    size_t leader = contest_leader(&s->contest);
    serving served = {.divisor = 1};
    served.terms[leader] = (term){s->contest.stretches[leader], s->biases[leader]};
    return served;
}

static standing rank(const column *c, size_t member) {
    const contest *all = &((const state *)c->state)->contest;
    double examples = all->examples > 0 ? all->examples : 1;
    return (standing){member_names[member], all->losses[member] / examples, all->errors[member] / examples,
                      member == contest_leader(all)};
}

static const setting parameters[] = {
    [LABEL_DELAY] = {"label_delay", "examples by which labels may trail predictions", SETTING_COUNT, 1024, 0,
                     1e9},
    {0},
};

const learner learner_auto = {
    .name = "auto",
    .help = "eight learners at once, of which the best lately serves; needs no tuning; gives probabilities",
    .parameters = parameters,
    .slots = SLOTS,
    .terms = MEMBERS,
    .scratch = SCRATCH_DOUBLES,
    .members = MEMBERS,
    .state_bytes = sizeof(state),
    .memo_bytes = sizeof(memo),
    .gives_probabilities = true,
    .limits_weights = true,
    .start = start,
    .learn = learn,
    .serve = serve,
    .rank = rank,
    .write_memo = write_memo,
    .format_1_state_bytes = FORMAT_1_STATE_DOUBLES * sizeof(double),
    .upgrade = auto_upgrade,
};
