/* AROW (Crammer, Kulesza and Dredze, 2009) with a diagonal covariance: each weight has a variance
 * σ = 1 / (1 + p), which shrinks as its feature is seen. The bias is a feature of value 1. For an example of
 * weight w, with m = y θ·x:
 *
 *     if m < 1:   α = (1 − m) / (Σ σᵢ xᵢ² + r / w),   θᵢ += α y σᵢ xᵢ,   pᵢ = (1 − forget) pᵢ + w xᵢ² / r
 */
#include "daemon/learn/linear/learner.h"

enum { R, FORGET, SLOTS = 2 };

typedef struct {
    double theta;
    double precision;
} feature;

static feature *feature_at(const column *c, const row *x, size_t i) {
    return (feature *)c->cells + row_index(x, i);
}

static double score(const column *c, const row *x) {
    const feature *bias = c->state;
    return column_dot_slot(c, x, SLOTS, 0) + bias->theta;
}

static double direction(const feature *f, double value) {
    return value / (1 + f->precision);
}

static void update(feature *f, double value, double step, double evidence, double kept) {
    f->theta += step * direction(f, value);
    f->precision = faded(f->precision, kept) + evidence * value * value;
}

static double learn(column *c, const row *x, double y, double weight) {
    double served = score(c, x);
    if (y * served >= 1)
        return served;
    double evidence = weight / c->parameters[R];
    double kept = 1 - c->parameters[FORGET];
    double variance = direction(c->state, 1);
    for (size_t i = 0; i < x->count; i++)
        variance += direction(feature_at(c, x, i), row_value(x, i)) * row_value(x, i);
    double step = (y - served) / (variance + 1 / evidence);
    for (size_t i = 0; i < x->count; i++)
        update(feature_at(c, x, i), row_value(x, i), step, evidence, kept);
    update(c->state, 1, step, evidence, kept);
    c->touched = true;
    return served;
}

static const setting parameters[] = {
    [R] = {"r", "how much noise to expect; larger learns more slowly", SETTING_NUMBER, 1, 1e-9, 1e9},
    [FORGET] = FORGET_PARAMETER,
    {0},
};

static const learner rule = {
    .slots = SLOTS,
    .terms = 1,
    .state_bytes = sizeof(feature),
    .bias_offset = offsetof(feature, theta),
    .learn = learn,
};

const algorithm algorithm_arow = {
    .name = "arow",
    .help = "AROW: long steps for rare features and short ones for common; good on text",
    .parameters = parameters,
    .limits_weights = true,
    ONE_AGAINST_REST(rule),
};
