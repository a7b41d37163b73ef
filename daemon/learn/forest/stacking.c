/* Learning the mix of the trees and the linear scores (stacking: Wolpert, 1992).
 *
 * The weights θ of proto/scoring/trees/trees.h take a Newton step at each example. With u the evidence for a
 * score, r its residual, and h the curvature of its loss, which is logistic for a class and squared for a
 * number:
 *
 *     H = kept · H + Σ h u uᵀ,   θ += (H + ridge)⁻¹ Σ r u
 *
 * Many classes share θ, and their loss is that of a softmax. Its constant changes no probability, and is the
 * offset that probability.h describes. The sums reach back over thousands of examples, so a run of one label
 * hardly moves them.
 *
 * The mix serves only once its log likelihood has lately been clearly above that of the linear scores alone.
 * Until then, and wherever trees are no help, the model answers exactly as auto does. It must also be no
 * worse by the present leaves and weights, since on a trend the old trees can beat the old weights and still
 * lose to the present ones. */
#include "daemon/learn/forest/state.h"

#define LONGEST_MEMORY 8000.0 /* examples. Before that it is half of those since the last drift. */
#define FIRST_CURVATURE 2.0
#define RIDGE_SHARE 0.003        /* of the trace of H, since the evidence is often nearly collinear */
#define CLEAR_ADVANTAGE 8.0      /* in the log likelihood */
#define LARGEST_ADVANTAGE 4.0    /* of one example, either way */
#define LONGEST_LINEAR_SLOPE 8.0 /* or rows with a wild value would discredit the linear scores */
#define OFFSET_MEMORY 32.0
#define LOOSENED_SHARE 0.01
#define OVERSHOOT 1.001 /* so that rounding cannot leave a weight just short of its bound */

enum { OF_LINEAR = 0, CONSTANT = 2 }; /* places among the weights for classes */

typedef struct {
    double least[MIX_WEIGHTS];
    double most[MIX_WEIGHTS];
} weight_bounds;

static const weight_bounds for_classes = {{0, -3, -10, 0}, {2, 6, 10, 6}};
static const weight_bounds for_softmax = {{0, -3, -100, 0}, {2, 6, 100, 6}};
static const weight_bounds for_numbers = {{0, 0, 0, 0}, {1, 1.5, 0, 0}};

static void fade(forest_sums *s, double kept) {
    for (size_t i = 0; i < MIX_WEIGHTS; i++)
        for (size_t j = 0; j < MIX_WEIGHTS; j++)
            s->curvature[i][j] = faded(s->curvature[i][j], kept);
    s->advantage = faded(s->advantage, kept);
    s->present_advantage = faded(s->present_advantage, kept);
    s->squared_error = faded(s->squared_error, kept);
    s->weight = faded(s->weight, kept);
}

void stacking_loosen(forest *f) {
    fade(&f->sums, LOOSENED_SHARE);
}

/* How one score did. */
typedef struct {
    double residual;
    double curvature;
    double advantage; /* over the linear score */
} score_outcome;

/* A sure answer that is wrong has hardly any curvature, which would make the step too long. */
static score_outcome judge_class(double mixed, double linear, bool is_own) {
    double sign = is_own ? 1 : -1;
    double miss = sigmoid(-sign * mixed);
    return (score_outcome){sign * miss, fmax(miss * (1 - miss), miss * miss / 4),
                           logarithm(sigmoid(sign * mixed) / sigmoid(sign * linear))};
}

/* The likelihood is that of normal errors, with the linear part's recent variance. */
static score_outcome judge_number(const forest_sums *s, double correction, double linear_error) {
    double residual = linear_error - correction;
    double saved = linear_error * linear_error - residual * residual;
    return (score_outcome){residual, 1,
                           s->squared_error > 0 ? saved * s->weight / (2 * s->squared_error) : 0};
}

static double mixed_score(const forest *f, const double u[MIX_WEIGHTS]) {
    double mixed = 0;
    for (size_t i = 0; i < MIX_WEIGHTS; i++)
        mixed += f->served.mix.weights[i] * u[i];
    return mixed;
}

/* How the mix does on one example, by one set of votes. */
typedef struct {
    double slope[MIX_WEIGHTS];
    double curvature[MIX_WEIGHTS][MIX_WEIGHTS];
    double advantage;
    double top; /* of many classes' scores */
} outcome;

static outcome judge_one_score(const forest *f, const forest_example *example, const float *votes,
                               double linear) {
    double u[MIX_WEIGHTS];
    trees_evidence(&f->served, votes, 0, 1, linear, u);
    double mixed = mixed_score(f, u);
    score_outcome own = f->served.predicts_numbers
                            ? judge_number(&f->sums, mixed, (example->target - linear) / f->served.mix.unit)
                            : judge_class(mixed, u[OF_LINEAR], example->target == 1);
    outcome o = {.advantage = own.advantage};
    for (size_t i = 0; i < MIX_WEIGHTS; i++) {
        o.slope[i] = example->weight * own.residual * u[i];
        for (size_t j = 0; j < MIX_WEIGHTS; j++)
            o.curvature[i][j] = example->weight * own.curvature * u[i] * u[j];
    }
    return o;
}

/* With v for the own class's evidence less another's, the slope is the mean of v by the probabilities. The
 * curvature is its variance, but for a sure answer that is wrong it keeps a quarter of the slope's square. */
static outcome judge_softmax(const forest *f, const forest_example *example, const float *votes) {
    size_t own_class = (size_t)example->target;
    double own[MIX_WEIGHTS];
    trees_evidence(&f->served, votes, own_class, example->columns, example->scores[own_class], own);
    outcome o = {0};
    double total = 0;
    double linear_total = 0;
    for (size_t k = 0; k < example->columns; k++) {
        if (example->scores[k] == HELD_SCORE)
            continue;
        double v[MIX_WEIGHTS];
        trees_evidence(&f->served, votes, k, example->columns, example->scores[k], v);
        for (size_t i = 0; i < MIX_WEIGHTS; i++)
            v[i] = own[i] - v[i];
        double lead = mixed_score(f, v);
        double odds = exponential(-lead);
        o.top = fmax(o.top, -lead);
        total += odds;
        linear_total += exponential(-v[OF_LINEAR]);
        for (size_t i = 0; i < MIX_WEIGHTS; i++) {
            o.slope[i] += odds * v[i];
            for (size_t j = 0; j < MIX_WEIGHTS; j++)
                o.curvature[i][j] += odds * v[i] * v[j];
        }
    }
    double trust = fmin(LONGEST_LINEAR_SLOPE * total / fabs(o.slope[OF_LINEAR]), 1);
    for (size_t i = 0; i < MIX_WEIGHTS; i++)
        for (size_t j = 0; j < MIX_WEIGHTS; j++)
            o.curvature[i][j] = trust * trust * example->weight *
                                (o.curvature[i][j] - 0.75 * o.slope[i] * o.slope[j] / total) / total;
    for (size_t i = 0; i < MIX_WEIGHTS; i++)
        o.slope[i] *= trust * example->weight / total;
    o.advantage = logarithm(linear_total / total);
    o.top += mixed_score(f, own);
    return o;
}

/* Gaussian elimination, which needs no pivoting for a positive definite matrix. `b` becomes the solution. */
static void solve(double a[MIX_WEIGHTS][MIX_WEIGHTS], double b[MIX_WEIGHTS]) {
    for (size_t i = 0; i < MIX_WEIGHTS; i++) {
        for (size_t other = 0; other < MIX_WEIGHTS; other++) {
            double factor = other != i ? a[other][i] / a[i][i] : 0;
            for (size_t j = 0; j < MIX_WEIGHTS; j++)
                a[other][j] -= factor * a[i][j];
            b[other] -= factor * b[i];
        }
    }
    for (size_t i = 0; i < MIX_WEIGHTS; i++)
        b[i] /= a[i][i];
}

/* How much of a step leads to the first bound. To stop only that weight there would skew the others. */
static double share_within(const weight_bounds *bounds, const double *weights, const bool *is_free,
                           const double *step) {
    double share = 1;
    for (size_t i = 0; i < MIX_WEIGHTS; i++) {
        double room = step[i] > 0 ? bounds->most[i] - weights[i] : weights[i] - bounds->least[i];
        if (is_free[i] && fabs(step[i]) > room)
            share = fmin(share, OVERSHOOT * room / fabs(step[i]));
    }
    return share;
}

/* A weight that lies at a bound steps on its own, lest the others make up for a move that it cannot make. */
static void take_step(forest *f, const weight_bounds *bounds, outcome *o) {
    double *slope = o->slope;
    double *weights = f->served.mix.weights;
    double ridge = f->served.predicts_numbers ? 1e-100 : FIRST_CURVATURE;
    bool is_free[MIX_WEIGHTS];
    for (size_t i = 0; i < MIX_WEIGHTS; i++) {
        for (size_t j = 0; j < MIX_WEIGHTS; j++)
            f->sums.curvature[i][j] += o->curvature[i][j];
        ridge += RIDGE_SHARE * f->sums.curvature[i][i];
        is_free[i] = weights[i] > bounds->least[i] && weights[i] < bounds->most[i];
    }
    double h[MIX_WEIGHTS][MIX_WEIGHTS];
    for (size_t i = 0; i < MIX_WEIGHTS; i++) {
        for (size_t j = 0; j < MIX_WEIGHTS; j++)
            h[i][j] = is_free[i] && is_free[j] ? f->sums.curvature[i][j] : 0;
        h[i][i] = f->sums.curvature[i][i] + ridge;
    }
    solve(h, slope);
    double share = share_within(bounds, weights, is_free, slope);
    for (size_t i = 0; i < MIX_WEIGHTS; i++)
        if (isfinite(slope[i]))
            weights[i] = clamp(weights[i] + share * slope[i], bounds->least[i], bounds->most[i]);
}

/* Once it serves it needs less of a lead, so that it does not come and go. */
static void decide_whether_to_serve(forest *f) {
    double slack = f->served.mix.is_used != 0 ? CLEAR_ADVANTAGE / 2 : 0;
    f->served.mix.is_used =
        f->sums.advantage + slack > CLEAR_ADVANTAGE && f->sums.present_advantage + slack > 0;
}

static void note_advantages(forest *f, const outcome *old, const outcome *present, double weight) {
    f->sums.advantage += weight * clamp(old->advantage, -LARGEST_ADVANTAGE, LARGEST_ADVANTAGE);
    f->sums.present_advantage += weight * clamp(present->advantage, -LARGEST_ADVANTAGE, LARGEST_ADVANTAGE);
    decide_whether_to_serve(f);
}

/* The linear scores bring an offset of their own, so the constant makes up at once for a new weight on them.
 */
static void learn_softmax(forest *f, const float *old_votes, const float *present_votes,
                          const forest_example *example) {
    double *weights = f->served.mix.weights;
    double of_linear = weights[OF_LINEAR];
    outcome old = judge_softmax(f, example, old_votes);
    outcome present = judge_softmax(f, example, present_votes);
    take_step(f, &for_softmax, &old);
    weights[CONSTANT] = softmax_offset(weights[CONSTANT], present.top, OFFSET_MEMORY) -
                        (weights[OF_LINEAR] - of_linear) * USUAL_TOP_SCORE;
    note_advantages(f, &old, &present, example->weight);
}

void stacking_learn(forest *f, const float *old_votes, const float *present_votes,
                    const forest_example *example) {
    forest_sums *s = &f->sums;
    fade(s, 1 - 1 / fmin(LONGEST_MEMORY, (double)(f->counts.examples - f->counts.last_drift) / 2 + 10));
    if (!example->has_one_score) {
        if (example->columns > 1 && example->scores[(size_t)example->target] != HELD_SCORE)
            learn_softmax(f, old_votes, present_votes, example);
        return;
    }
    if (f->served.predicts_numbers) {
        double linear_error = (example->target - example->judged) / f->served.mix.unit;
        s->squared_error += example->weight * linear_error * linear_error;
        s->weight += example->weight;
    }
    outcome old = judge_one_score(f, example, old_votes, example->judged);
    outcome present = judge_one_score(f, example, present_votes, example->scores[0]);
    take_step(f, f->served.predicts_numbers ? &for_numbers : &for_classes, &old);
    note_advantages(f, &old, &present, example->weight);
}
