/* Logistic regression by FTRL-proximal (McMahan and others, 2013), whose L1 term holds most weights at
 * exactly 0. The bias is a feature of value 1 with no penalty. For an example of weight w, with k = 1 −
 * forget:
 *
 *     gᵢ = −w y sigmoid(−y θ·x) xᵢ
 *     zᵢ = k zᵢ + gᵢ − θᵢ (√(k² nᵢ + gᵢ²) − k √nᵢ) / step,   nᵢ = k² nᵢ + gᵢ²
 *     θᵢ = 0 if |zᵢ| ≤ l1, else −(zᵢ − l1 sign zᵢ) / ((beta + √nᵢ) / step + l2)
 */
#include "daemon/learn/linear/learner.h"
#include "proto/base/probability.h"

enum { STEP, BETA, L1, L2, FORGET, SLOTS = 3 };

typedef struct {
    double theta;
    double z;
    double root; /* √n */
} feature;

static double score(const column *c, const row *x) {
    const feature *bias = c->state;
    return column_dot_slot(c, x, SLOTS, 0) + bias->theta;
}

static void update(feature *f, double gradient, const double *p) {
    double kept = 1 - p[FORGET];
    double root = faded(f->root, kept);
    f->root = sqrt(root * root + gradient * gradient);
    f->z = faded(f->z, kept) + gradient - f->theta * (f->root - root) / p[STEP];
    f->theta =
        fabs(f->z) <= p[L1] ? 0 : (copysign(p[L1], f->z) - f->z) / ((p[BETA] + f->root) / p[STEP] + p[L2]);
}

static double learn(column *c, const row *x, double y, double weight) {
    const double *p = c->parameters;
    double served = score(c, x);
    double g = -weight * y * sigmoid(-y * served);
    for (size_t i = 0; i < x->count; i++)
        update((feature *)c->cells + row_index(x, i), g * row_value(x, i), p);
    update(c->state, g, (const double[]){[STEP] = p[STEP], [BETA] = p[BETA], [FORGET] = p[FORGET]});
    c->touched = true;
    return served;
}

/* The next update takes θ from z, so z is given the value that θ would follow from. */
static void shift(column *c, double *slots, double amount) {
    const double *p = c->parameters;
    feature *f = slots ? (feature *)slots : c->state;
    double l1 = slots ? p[L1] : 0;
    double l2 = slots ? p[L2] : 0;
    f->theta += amount;
    f->z = -f->theta * ((p[BETA] + f->root) / p[STEP] + l2) - copysign(l1, f->theta);
}

static const setting parameters[] = {
    [STEP] = {"step", "the learning rate", SETTING_NUMBER, 0.1, 1e-9, 1e6},
    [BETA] = {"beta", "shortens a feature's first steps", SETTING_NUMBER, 1, 1e-9, 1e9},
    [L1] = {"l1", "larger holds more weights at 0", SETTING_NUMBER, 1, 0, 1e9},
    [L2] = {"l2", "shrinks all weights", SETTING_NUMBER, 1, 0, 1e9},
    [FORGET] = FORGET_PARAMETER,
    {0},
};

static const learner rule = {
    .slots = SLOTS,
    .terms = 1,
    .state_bytes = sizeof(feature),
    .bias_offset = offsetof(feature, theta),
    .learn = learn,
    .shift = shift,
};

const algorithm algorithm_ftrl = {
    .name = "ftrl",
    .help = "FTRL-proximal: sparse logistic models for clicks; gives probabilities",
    .parameters = parameters,
    .gives_probabilities = true,
    .limits_weights = true,
    ONE_AGAINST_REST(rule),
};
