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
#include "daemon/learn/contest.h"
#include "daemon/learn/learner.h"

enum { SIZES = 4, ADAPTIVE = 0, ANNEALED = SIZES, STEADY = 2 * SIZES };
enum { WILDEST = 30 }; /* times a feature's root mean square */

/* A number for each member of one family. */
typedef double lanes __attribute__((vector_size(SIZES * sizeof(double)), aligned(sizeof(double)), may_alias));
#define FAMILY(members, first) (*(lanes *)&(members)[first])

static const double etas[MEMBERS] = {0.25, 1, 4, 16, 4, 16, 64, 200, 0.1, 0.5, 2, 10};
static const lanes penalties = {0, 0, 0, 1};
static const char *const names[MEMBERS] = {
    "adaptive 0.25", "adaptive 1",  "adaptive 4", "adaptive 16", "annealed 4", "annealed 16",
    "annealed 64",   "dropout 200", "steady 0.1", "steady 0.5",  "steady 2",   "steady 10",
};

/* Two cache lines. The moments are of the values that are not zero. */
typedef struct {
    double weights[MEMBERS];
    double count;
    double mean;
    double spread; /* the sum of squared distances from the mean */
    double energy; /* H */
} feature;

enum { SLOTS = sizeof(feature) / sizeof(double) };

typedef struct {
    double t;
    double nonzeros; /* with one for the bias of each example */
    double bias_energy;
    double biases[MEMBERS];
    contest contest;
} state;

/* A feature's directions, but for the factors that are the same for all features. */
typedef struct {
    lanes annealed;
    double adaptive;
    double plain;
    double centre;
    double variance;
    double value; /* as it is learned */
} direction;

/* What one example's update adds up. */
typedef struct {
    double *scores;
    double per_t;
    double energy;
    lanes priors;          /* D / η */
    double adaptive_reach; /* these three are q, likewise without the common factors */
    lanes annealed_reach;
    double steady_reach;
    double drag; /* how far the adaptive direction moves the score at the centre */
} lesson;

INLINE feature *feature_at(const column *c, const row *x, size_t i) {
    return (feature *)c->cells + row_index(x, i);
}

/* A weight that was learned while its feature seemed small would swamp the score, so it shrinks in step. */
INLINE void shrink(feature *f, state *s, lesson *l, size_t family, double factor, double x, double centre) {
    lanes change = FAMILY(f->weights, family) * (factor - 1);
    FAMILY(f->weights, family) *= factor;
    FAMILY(s->biases, family) -= change * centre;
    FAMILY(l->scores, family) += change * (x - centre);
}

/* An absent feature is not updated, so only one that is nearly always present can be centred. */
INLINE double centring(const feature *f, double per_count, double per_t) {
    double presence = f->count * per_t;
    presence *= presence;
    presence *= presence;
    return f->spread > 0 ? presence * presence * (1 - per_count * per_count) : 0;
}

/* One wild value would widen a feature's scale for good, and so silence it. It is learned as a tamer one. */
INLINE double tame(const feature *f, lesson *l, double x, double squares) {
    if (x * x * f->count <= WILDEST * WILDEST * squares)
        return x;
    double tamed = copysign(WILDEST * sqrt(squares / f->count), x);
    for (size_t family = 0; family < MEMBERS; family += SIZES)
        FAMILY(l->scores, family) += FAMILY(f->weights, family) * (tamed - x);
    return tamed;
}

INLINE void observe(feature *f, state *s, lesson *l, double x, direction *d) {
    double before = f->count;
    double old_mean = f->mean;
    double old_spread = f->spread;
    double old_squares = old_spread + before * old_mean * old_mean;
    d->value = x = tame(f, l, x, old_squares);
    double per_count = 1 / ++f->count;
    f->mean += (x - old_mean) * per_count;
    f->spread += (x - old_mean) * (x - f->mean);
    double share = centring(f, per_count, l->per_t);
    double centre = share * f->mean;
    double offset = (f->mean - centre) * (f->mean - centre);
    double variance = f->spread * per_count + offset;
    double square = f->spread * per_count + f->mean * f->mean;
    double old_variances = old_spread + before * offset;

    if (1.5 * old_variances < before * variance)
        shrink(f, s, l, ADAPTIVE, sqrt(old_variances / (before * variance)), x, share * old_mean);
    for (size_t family = ANNEALED; 1.5 * old_squares < before * square && family < MEMBERS; family += SIZES)
        shrink(f, s, l, family, sqrt(old_squares / (before * square)), x, 0);
    d->plain = x / square;
    d->centre = centre;
    d->variance = variance;
}

/* This has a loop of its own, so that the processor can overlap the divisions of many features. */
INLINE void orient(feature *f, lesson *l, direction *d) {
    double x = d->value;
    double plain = d->plain;
    double centre = d->centre;
    double energy = f->energy += l->energy * plain * x;
    d->adaptive = (x - centre) / (d->variance * sqrt(energy + 0.1));
    d->annealed = plain / (l->priors + (1 + penalties) * energy);
    l->adaptive_reach += d->adaptive * (x - centre);
    l->drag += d->adaptive * centre;
    l->annealed_reach += d->annealed * x;
    l->steady_reach += plain * x;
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
        reaches[ADAPTIVE + k] = l->adaptive_reach + adaptive_bias;
        bias_moves[ADAPTIVE + k] = adaptive_bias - l->drag;
        rates[ANNEALED + k] = 1;
        bias_moves[ANNEALED + k] = 1 / (l->priors[k] + s->bias_energy);
        reaches[ANNEALED + k] = l->annealed_reach[k] + bias_moves[ANNEALED + k];
        rates[STEADY + k] = etas[STEADY + k] / width;
        reaches[STEADY + k] = l->steady_reach + 2;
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

INLINE void move(feature *f, const direction *d, const double *steps, double fading) {
    FAMILY(f->weights, ADAPTIVE) += FAMILY(steps, ADAPTIVE) * d->adaptive;
    FAMILY(f->weights, ANNEALED) +=
        (FAMILY(steps, ANNEALED) - penalties * fading * FAMILY(f->weights, ANNEALED)) * d->annealed;
    FAMILY(f->weights, STEADY) += FAMILY(steps, STEADY) * d->plain;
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
    direction *directions = (direction *)c->scratch;
    for (size_t i = 0; i < x->count; i++)
        observe(feature_at(c, x, i), s, &l, row_value(x, i), &directions[i]);
    for (size_t i = 0; i < x->count; i++)
        orient(feature_at(c, x, i), &l, &directions[i]);
    double steps[MEMBERS];
    choose_steps(s, &l, y, weight, steps);
    for (size_t i = 0; i < x->count; i++)
        move(feature_at(c, x, i), &directions[i], steps, l.energy * directions[i].value);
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
    .scratch = sizeof(direction) / sizeof(double),
    .members = MEMBERS,
    .state_bytes = sizeof(state),
    .gives_probabilities = true,
    .start = start,
    .learn = learn,
    .score = score,
    .serve = serve,
    .rank = rank,
};
