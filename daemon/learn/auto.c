/* Twelve logistic regressions that learn from one stream, of which contest.h picks the one that serves.
 *
 * They share what is known of each feature: its mean square s, its centre μ and variance v, and H, the sum of
 * x² / s times the members' squared error. With D the mean number of features in an example, three families
 * move a weight in these directions, each with four step sizes η:
 *
 *     adaptive   η (x − μ) / (v √(D (H + 0.1)))   AdaGrad on standardised features
 *     annealed   x / (s (D / η + (1 + λ) H))      a diagonal Newton step, which settles
 *     steady     η x / (s D)                      never slows, and so follows drift
 *
 * λ is 0 but for one member, which also decays the weights of the features at hand. That is the penalty to
 * which dropout amounts (Wager, Wang and Liang, 2013), and it helps on text.
 *
 * The length is w g / (1 + w h q), for weight w, the loss's slope g and curvature h, and q the score's change
 * along the direction. That is the implicit step, which cannot overshoot however large η or w is.
 *
 * The weights always apply to raw values: centring only moves the bias against them. So the served model is
 * plainly linear. docs/algorithms.md has the rest. */
#include "daemon/learn/scales.h"

static const double etas[MEMBERS] = {0.25, 1, 4, 16, 4, 16, 64, 200, 0.1, 0.5, 2, 10};
static const lanes penalties = {0, 0, 0, 1};
static const char *const names[MEMBERS] = {
    "adaptive 0.25", "adaptive 1",  "adaptive 4", "adaptive 16", "annealed 4", "annealed 16",
    "annealed 64",   "dropout 200", "steady 0.1", "steady 0.5",  "steady 2",   "steady 10",
};

/* Each division has a loop of its own, so that the processor can overlap those of many features. */
INLINE void orient(lesson *restrict l, directions *restrict all, size_t count) {
    for (directions *d = all; d < all + count; d++) {
        d->plain = d->value / d->square;
        d->moments[ENERGY] += l->energy * d->plain * d->value;
        l->steady_reach += d->plain * d->value;
    }
    for (directions *d = all; d < all + count; d++) {
        lanes root = d->moments[ENERGY] + 0.1;
        for (size_t j = 0; j < SIZES; j++)
            root[j] = sqrt(root[j]);
        d->adaptive = d->variance * root;
    }
    for (directions *d = all; d < all + count; d++) {
        d->adaptive = (d->value - d->centre) / d->adaptive;
        l->adaptive_reach += d->adaptive * (d->value - d->centre);
        l->drag += d->adaptive * d->centre;
    }
    for (directions *d = all; d < all + count; d++) {
        for (size_t j = 0; j < SIZES; j++)
            d->annealed[j] = d->plain[j] / (l->priors + (1 + penalties) * d->moments[ENERGY][j]);
        l->annealed_reach += (d->annealed[0] * d->value[0] + d->annealed[1] * d->value[1]) +
                             (d->annealed[2] * d->value[2] + d->annealed[3] * d->value[3]);
    }
}

INLINE void study(const column *c, const row *x, lesson *l, directions *all) {
    for (size_t i = 0; i + SIZES <= x->count; i += SIZES)
        observe_four(c, x, i, SIZES, l, &all[i / SIZES]);
    if (x->count % SIZES != 0)
        observe_four(c, x, x->count - x->count % SIZES, x->count % SIZES, l, &all[x->count / SIZES]);
    for (size_t i = 0; i < x->count; i += SIZES)
        rescale_four(c, x, i, l, &all[i / SIZES]);
    for (size_t i = x->count; i % SIZES != 0; i++)
        all[i / SIZES].value[i % SIZES] = 0;
    orient(l, all, (x->count + SIZES - 1) / SIZES);
}

/* Moves the biases, and gives each member's multiple of its features' directions. On a wrong answer the
 * curvature is taken as large enough to end the step at a margin of 2. */
INLINE void choose_steps(state *restrict s, const lesson *restrict l, double y, double weight,
                         double *restrict steps) {
    double width = s->nonzeros * l->per_t;
    double adaptive_bias = 2 / sqrt(s->bias_energy + 0.1);
    double rates[MEMBERS];
    double reaches[MEMBERS];
    double bias_moves[MEMBERS];
    for (size_t k = 0; k < SIZES; k++) {
        rates[ADAPTIVE + k] = etas[ADAPTIVE + k] / sqrt(width);
        reaches[ADAPTIVE + k] = SUM(l->adaptive_reach) + adaptive_bias;
        bias_moves[ADAPTIVE + k] = adaptive_bias - SUM(l->drag);
        rates[ANNEALED + k] = 1;
        bias_moves[ANNEALED + k] = 1 / (l->priors[k] + s->bias_energy);
        reaches[ANNEALED + k] = l->annealed_reach[k] + bias_moves[ANNEALED + k];
        rates[STEADY + k] = etas[STEADY + k] / width;
        reaches[STEADY + k] = SUM(l->steady_reach) + 2;
        bias_moves[STEADY + k] = 2;
    }
    for (size_t k = 0; k < MEMBERS; k++) {
        double margin = y * l->scores[k];
        double slope = sigmoid(-margin);
        double curvature = slope * (margin > 0 ? 1 - slope : 1 / (2 + clamp(-margin, 0, 1000)));
        steps[k] = rates[k] * y * weight * slope / (1 + weight * curvature * rates[k] * reaches[k]);
        s->biases[k] += steps[k] * bias_moves[k];
    }
}

INLINE void move_four(const column *c, const row *x, size_t first, size_t count, const double *restrict steps,
                      double energy) {
    const directions *restrict d = (const directions *)c->scratch + first / SIZES;
    lanes moments[SIZES];
    transpose(&d->moments[COUNT], &d->moments[MEAN], &d->moments[SPREAD], &d->moments[ENERGY], moments);
    for (size_t j = 0; j < count; j++) {
        feature *f = feature_at(c, x, first + j);
        FAMILY(f->weights, ADAPTIVE) += FAMILY(steps, ADAPTIVE) * d->adaptive[j];
        FAMILY(f->weights, ANNEALED) +=
            (FAMILY(steps, ANNEALED) - penalties * energy * d->value[j] * FAMILY(f->weights, ANNEALED)) *
            d->annealed[j];
        FAMILY(f->weights, STEADY) += FAMILY(steps, STEADY) * d->plain[j];
        f->moments = moments[j];
    }
}

INLINE void score_members(const column *c, double *scores, const row *x) {
    const state *s = c->state;
    lanes sums[MEMBERS / SIZES] = {0};
    for (size_t i = 0; i < x->count; i++)
        for (size_t k = 0; k < MEMBERS / SIZES; k++)
            sums[k] += FAMILY(feature_at(c, x, i)->weights, k * SIZES) * row_value(x, i);
    for (size_t k = 0; k < MEMBERS / SIZES; k++)
        FAMILY(scores, k * SIZES) = sums[k] + FAMILY(s->biases, k * SIZES);
}

INLINE double learn_shaped(const column *c, double y, double weight, const row *x) {
    state *s = c->state;
    double scores[MEMBERS];
    score_members(c, scores, x);
    size_t leader = contest_leader(&s->contest);
    double served = s->contest.stretches[leader] * scores[leader];
    s->t += 1;
    s->nonzeros += (double)x->count + 1;
    lesson l = {.scores = scores, .per_t = 1 / s->t, .priors = s->nonzeros / s->t / FAMILY(etas, ANNEALED)};
    l.energy = weight * contest_judge(&s->contest, scores, y, weight, s->t);
    s->bias_energy += l.energy;
    study(c, x, &l, (directions *)c->scratch);
    double steps[MEMBERS];
    choose_steps(s, &l, y, weight, steps);
    for (size_t i = 0; i + SIZES <= x->count; i += SIZES)
        move_four(c, x, i, SIZES, steps, l.energy);
    if (x->count % SIZES != 0)
        move_four(c, x, x->count - x->count % SIZES, x->count % SIZES, steps, l.energy);
    return served;
}

/* The same arithmetic, four members to an instruction. */
FOR_AVX2 static double learn_wide(column c, const row *x, double y, double weight) {
    return BY_SHAPE(x, learn_shaped, &c, y, weight);
}

static double learn(column *c, const row *x, double y, double weight) {
    c->touched = true;
    return c->kernels != &kernels_portable ? learn_wide(*c, x, y, weight) : learn_shaped(c, y, weight, x);
}

static void start(column *c) {
    state *s = c->state;
    for (size_t k = 0; k < MEMBERS; k++)
        s->contest.stretches[k] = 1;
}

static double score(const column *c, const row *x) {
    const state *s = c->state;
    size_t leader = contest_leader(&s->contest);
    return s->contest.stretches[leader] * (column_dot_slot(c, x, SLOTS, leader) + s->biases[leader]);
}

static serving serve(const column *c) {
    const state *s = c->state;
    size_t leader = contest_leader(&s->contest);
    serving served = {s->contest.stretches[leader] * s->biases[leader], {0}};
    served.factors[leader] = s->contest.stretches[leader];
    return served;
}

static standing rank(const column *c, size_t member) {
    const contest *all = &((const state *)c->state)->contest;
    return (standing){names[member], all->losses[member], all->errors[member], member == contest_leader(all)};
}

const learner learner_auto = {
    .name = "auto",
    .help = "twelve learners at once, of which the best lately serves; needs no tuning; gives probabilities",
    .slots = SLOTS,
    .terms = MEMBERS,
    .scratch = sizeof(directions) / sizeof(lanes),
    .members = MEMBERS,
    .state_bytes = sizeof(state),
    .gives_probabilities = true,
    .start = start,
    .learn = learn,
    .score = score,
    .serve = serve,
    .rank = rank,
};
