/* The perceptron (Rosenblatt, 1958), for an example of weight w:
 *
 *     if y (θ·x + θ₀) ≤ 0:   θ += w y x,   θ₀ += w y
 */
#include "daemon/learn/linear/learner.h"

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
    if (y * served <= 0) {
        column_add(c, x, weight * y);
        s->bias += weight * y;
    }
    return served;
}

static const learner rule = {
    ONE_WEIGHT_A_FEATURE,
    .state_bytes = sizeof(state),
    .bias_offset = offsetof(state, bias),
    .learn = learn,
};

const algorithm algorithm_perceptron = {
    .name = "perceptron",
    .help = "the perceptron: moves on each mistake",
    ONE_AGAINST_REST(rule),
};
