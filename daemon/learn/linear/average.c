/* The averaged perceptron (Freund and Schapire, 1999): the perceptron's updates, served as their mean.
 *
 * A step Δ taken at example s is part of t − s + 1 of the first t vectors. So with u = Σ (s − 1) Δ,
 *
 *     mean of θ = θ − u / t
 *
 * and an example touches only its own features. Each feature's slots are θ and u. */
#include "daemon/learn/linear/learner.h"

typedef struct {
    double t;
    double bias;
    double bias_u;
} state;

/* Dividing last keeps the sign exact for whole numbers, where ties are common. */
static double mean(const state *s, double theta, double u) {
    return s->t > 0 ? (s->t * theta - u) / s->t : 0;
}

static pair both_scores(const column *c, const row *x) {
    const state *s = c->state;
    pair dots = c->kernels->dot_pairs(c->cells, x);
    return (pair){dots.first + s->bias, dots.second + s->bias_u};
}

static double learn(column *c, const row *x, double y, double weight) {
    state *s = c->state;
    pair scores = both_scores(c, x);
    double served = mean(s, scores.first, scores.second);
    if (y * scores.first <= 0) {
        pair step = {weight * y, s->t * weight * y};
        c->kernels->add_pairs(c->cells, x, step);
        c->touched = true;
        s->bias += step.first;
        s->bias_u += step.second;
    }
    s->t += 1;
    return served;
}

static serving serve(const column *c) {
    const state *s = c->state;
    if (s->t == 0)
        return (serving){.divisor = 1, .terms = {{.factor = 1}}};
    return (serving){.divisor = s->t, .terms = {{s->t, s->bias}, {-1, s->bias_u}}};
}

static const learner rule = {
    .slots = 2,
    .terms = 2,
    .order = SUM_IN_LANES,
    .state_bytes = sizeof(state),
    .bias_offset = offsetof(state, bias),
    .learn = learn,
    .serve = serve,
};

const algorithm algorithm_average = {
    .name = "average",
    .help = "the averaged perceptron: serves the mean of the perceptron's weights",
    ONE_AGAINST_REST(rule),
};
