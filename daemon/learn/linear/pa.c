/* Passive-aggressive learning, PA-I (Crammer, Dekel, Keshet, Shalev-Shwartz and Singer, 2006): the shortest
 * step that gives the example a margin of 1, up to a cap. The bias is a feature of value 1. For an example of
 * weight w, with m = y (θ·x + θ₀):
 *
 *     if m < 1:   τ = min(w c, (1 − m) / (|x|² + 1)),   θ += τ y x,   θ₀ += τ y
 *
 * For a number, with the residual r = y − (θ·x + θ₀) and the standard deviation σ of the recent targets, the
 * loss is ε-insensitive:
 *
 *     if |r| > ε σ:   τ = min(w c σ, (|r| − ε σ) / (|x|² + 1)),   θ += τ sign(r) x,   θ₀ += τ sign(r)
 */
#include "daemon/learn/linear/learner.h"

enum { CAP, EPSILON };

typedef struct {
    double bias;
} state;

static double score(const column *c, const row *x) {
    const state *s = c->state;
    return column_dot(c, x) + s->bias;
}

static double learn(column *c, const row *x, double y, double weight) {
    state *s = c->state;
    double served = score(c, x);
    if (y * served < 1) {
        double tau = fmin(weight * c->parameters[CAP], (1 - y * served) / (row_square(x) + 1));
        column_add(c, x, tau * y);
        s->bias += tau * y;
    }
    return served;
}

static double learn_number(column *c, const row *x, double y, double weight) {
    state *s = c->state;
    double served = score(c, x);
    double loss = fabs(y - served) - c->parameters[EPSILON] * c->example->spread;
    if (loss > 0) {
        double tau = fmin(weight * c->parameters[CAP] * c->example->spread, loss / (row_square(x) + 1));
        column_add(c, x, copysign(tau, y - served));
        s->bias += copysign(tau, y - served);
    }
    return served;
}

#define CAP_PARAMETER                                                                                        \
    { "c", "the longest step; smaller suits noisy labels", SETTING_NUMBER, 0.1, 1e-9, 1e9 }

static const setting parameters[] = {[CAP] = CAP_PARAMETER, {0}};
static const setting number_parameters[] = {[CAP] = CAP_PARAMETER, [EPSILON] = EPSILON_PARAMETER, {0}};

static const learner rule_for_numbers = {
    ONE_WEIGHT_A_FEATURE,
    .state_bytes = sizeof(state),
    .bias_offset = offsetof(state, bias),
    .learn = learn_number,
};

static const algorithm for_numbers = {
    .name = "pa",
    .parameters = number_parameters,
    ONE_AGAINST_REST(rule_for_numbers),
};

static const learner rule = {
    ONE_WEIGHT_A_FEATURE,
    .state_bytes = sizeof(state),
    .bias_offset = offsetof(state, bias),
    .learn = learn,
};

const algorithm algorithm_pa = {
    .name = "pa",
    .help = "passive-aggressive: corrects each margin at once, and so follows drift",
    .for_numbers = &for_numbers,
    .parameters = parameters,
    ONE_AGAINST_REST(rule),
};
