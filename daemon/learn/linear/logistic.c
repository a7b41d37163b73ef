/* Logistic regression by normalised adaptive gradient (NAG; Ross, Mineiro and Langford, 2013). Multiplying a
 * feature by a constant changes no score. The bias is a feature of value 1. For example t, of weight w:
 *
 *     if |xᵢ| > sᵢ:   θᵢ *= sᵢ / |xᵢ|,   sᵢ = |xᵢ|
 *     N += Σ (xᵢ / sᵢ)²
 *     g = w y sigmoid(−y θ·x)
 *     Gᵢ = (1 − forget) Gᵢ + (g xᵢ)²
 *     θᵢ += step √(t / N) g xᵢ / (sᵢ √(Gᵢ + δ sᵢ²))
 *
 * The paper has δ = 0, with which a new feature takes a whole step even on an example that was well
 * predicted. Its scale s also only grows, so that one wild value would silence a feature for good. Here:
 *
 * - A value over 2 s is learned as s, unless another came among the feature's last eight.
 * - After a long run of values under s / 2, s falls to the largest of them. G falls by the fourth power
 *   of the same ratio, so that the further s has fallen, the more quickly the weight is learned again. */
#include "daemon/learn/linear/learner.h"
#include "proto/base/probability.h"

#define DELTA 0.1
#define TINY_RATIO 30.0 /* times below the scale, for the largest value of a run */

enum { STEP, FORGET, SLOTS = 3 };
enum { LARGE_OUTLIER = 2, SMALL_OUTLIER = 2, LARGE_OUTLIER_MEMORY = 8 };

typedef struct {
    double theta;
    int16_t outliers; /* above 0, counts down from a large one; below 0, the length of a run of small ones */
    uint16_t run_top; /* the largest of that run, as the upper half of its float32 */
    float scale;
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

typedef union {
    float value;
    uint32_t bits;
} float_bits;

/* Each kind of value is as likely as not, so this is written to compile without branches. */
static void follow_small_run(feature *f, double size) {
    int top = (int)((float_bits){(float)size}.bits >> 16);
    int small = SMALL_OUTLIER * size < (double)f->scale;
    int small_run = f->outliers < 0 ? f->outliers : 0;
    int countdown = f->outliers > 0 ? f->outliers - 1 : 0;
    int earlier_top = f->run_top * (f->outliers < 0);
    f->run_top = (uint16_t)(top > earlier_top ? top : earlier_top);
    f->outliers = (int16_t)(small * (small_run - 1) + (1 - small) * countdown);
}

static float largest_of_run(const feature *f) {
    return (float_bits){.bits = (uint32_t)f->run_top << 16 | UINT16_MAX}.value;
}

static bool has_long_small_run(const feature *f, double wanted_length) {
    double length = -f->outliers;
    if (length * TINY_COUNTS_AS < wanted_length)
        return false;
    return length >= wanted_length || TINY_RATIO * (double)largest_of_run(f) < (double)f->scale;
}

static void lower_scale(feature *f) {
    float scale = largest_of_run(f);
    double ratio = (double)scale / (double)f->scale;
    f->squares = faded(f->squares * ratio * ratio, ratio * ratio);
    f->scale = scale;
    f->outliers = 0;
}

/* Fits the feature's scale to a value, and returns the value to learn. */
static double rescale(feature *f, double value, double small_run) {
    double size = fabs(value);
    double scale = (double)f->scale;
    if (size == scale && f->outliers == 0) /* as for every word and category */
        return value;
    bool follows_large_outlier = f->outliers > 0;
    follow_small_run(f, size);
    if (has_long_small_run(f, small_run))
        lower_scale(f);
    if (size <= scale)
        return value;
    if (scale > 0 && size > LARGE_OUTLIER * scale) {
        f->outliers = LARGE_OUTLIER_MEMORY;
        if (!follows_large_outlier)
            return copysign(scale, value);
    }
    f->theta *= scale / size;
    f->scale = (float)size;
    return value;
}

static void update(feature *f, double gradient, double rate, double kept) {
    double scale = (double)f->scale;
    f->squares = faded(f->squares, kept) + gradient * gradient;
    f->theta += rate * gradient / (scale * sqrt(f->squares + DELTA * scale * scale));
}

static double learn(column *c, const row *x, double y, double weight) {
    state *s = c->state;
    double served = score(c, x);
    double *values = c->scratch;
    double norm = 1;
    double dot = 0;
    s->t += 1;
    double small_run = small_run_length(s->t);
    for (size_t i = 0; i < x->count; i++) {
        feature *f = feature_at(c, x, i);
        values[i] = rescale(f, row_value(x, i), small_run);
        norm += values[i] * values[i] / ((double)f->scale * (double)f->scale);
        dot += f->theta * values[i];
    }
    s->norms += norm;
    double g = weight * y * sigmoid(-y * (dot + s->bias.theta));
    double rate = c->parameters[STEP] * sqrt(s->t / s->norms);
    double kept = 1 - c->parameters[FORGET];
    for (size_t i = 0; i < x->count; i++)
        update(feature_at(c, x, i), g * values[i], rate, kept);
    update(&s->bias, g, rate, kept);
    c->touched = true;
    return served;
}

static void start(column *c) {
    state *s = c->state;
    s->bias.scale = 1;
}

static feature_facts describe(const double *slots) {
    return (feature_facts){.spread = (double)((const feature *)slots)->scale};
}

static const setting parameters[] = {
    [STEP] = {"step", "the learning rate", SETTING_NUMBER, 1, 1e-9, 1e6},
    [FORGET] = FORGET_PARAMETER,
    {0},
};

static const learner rule = {
    .slots = SLOTS,
    .terms = 1,
    .scratch = 1,
    .state_bytes = sizeof(state),
    .bias_offset = offsetof(state, bias.theta),
    .start = start,
    .learn = learn,
    .describe = describe,
};

const algorithm algorithm_logistic = {
    .name = "logistic",
    .help = "logistic regression with adaptive steps, at any scale of features; gives probabilities",
    .parameters = parameters,
    .gives_probabilities = true,
    .limits_weights = true,
    ONE_AGAINST_REST(rule),
};
