/* Logistic regression by normalised adaptive gradient (NAG; Ross, Mineiro and Langford, 2013). Multiplying a
 * feature by a constant changes no score. The bias is a feature of value 1. For the t-th example, of weight
 * w:
 *
 *     if |xᵢ| > sᵢ:   θᵢ *= sᵢ / |xᵢ|,   sᵢ = |xᵢ|
 *     N += Σ (xᵢ / sᵢ)²
 *     g = w y sigmoid(−y θ·x)
 *     Gᵢ = (1 − forget) Gᵢ + (g xᵢ)²
 *     θᵢ += step √(t / N) g xᵢ / (sᵢ √(Gᵢ + δ sᵢ²))
 *
 * The paper has δ = 0, with which a new feature takes a whole step even on an example that was well
 * predicted.
 */
#include "daemon/learn/learner.h"
#include "proto/scoring/probability.h"

#define DELTA 0.1

enum { STEP, FORGET, SLOTS = 3 };

typedef struct {
    double theta;
    double scale;
    double squares;
} feature;

typedef struct {
    double t;
    double norms;
    feature bias;
} state;

static feature *feature_at(const column *c, const row *x, size_t i) {
    return (feature *)c->cells + row_index(x, i);
}

static double score(const column *c, const row *x) {
    const state *s = c->state;
    return column_dot_slot(c, x, SLOTS, 0) + s->bias.theta;
}

/* Returns the square of the value in its feature's scale. */
static double rescale(feature *f, double value) {
    if (fabs(value) > f->scale) {
        f->theta *= f->scale / fabs(value);
        f->scale = fabs(value);
    }
    return value * value / (f->scale * f->scale);
}

static void update(feature *f, double gradient, double rate, double kept) {
    f->squares = faded(f->squares, kept) + gradient * gradient;
    f->theta += rate * gradient / (f->scale * sqrt(f->squares + DELTA * f->scale * f->scale));
}

static double learn(column *c, const row *x, double y, double weight) {
    state *s = c->state;
    double served = score(c, x);
    double norm = rescale(&s->bias, 1);
    for (size_t i = 0; i < x->count; i++)
        norm += rescale(feature_at(c, x, i), row_value(x, i));
    s->t += 1;
    s->norms += norm;
    double g = weight * y * sigmoid(-y * score(c, x));
    double rate = c->parameters[STEP] * sqrt(s->t / s->norms);
    double kept = 1 - c->parameters[FORGET];
    for (size_t i = 0; i < x->count; i++)
        update(feature_at(c, x, i), g * row_value(x, i), rate, kept);
    update(&s->bias, g, rate, kept);
    c->touched = true;
    return served;
}

static serving serve(const column *c) {
    const state *s = c->state;
    return (serving){s->bias.theta, {1}};
}

const learner learner_logistic = {
    .name = "logistic",
    .help = "logistic regression with adaptive steps, at any scale of features; gives probabilities",
    .parameters = {[STEP] = {"step", "the learning rate (1)", 1, 1e-9, 1e6}, [FORGET] = FORGET_PARAMETER},
    .slots = SLOTS,
    .terms = 1,
    .state_bytes = sizeof(state),
    .gives_probabilities = true,
    .learn = learn,
    .score = score,
    .serve = serve,
};
