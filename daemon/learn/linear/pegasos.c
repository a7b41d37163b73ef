/* Pegasos (Shalev-Shwartz, Singer and Srebro, 2007): stochastic descent on the SVM's objective,
 * λ/2 |θ|² + hinge loss. For the t-th example, of weight w, with η = 1/√t and m = y (θ·x + θ₀):
 *
 *     θ *= 1 − ηλ
 *     if m ≤ 1:   θ += η w y x,   θ₀ += η w y
 *
 * For a number, with the residual r = y − (θ·x + θ₀) and the standard deviation σ of the recent targets, the
 * loss is ε-insensitive, and the second line becomes a step that cannot overshoot:
 *
 *     if |r| > ε σ:   τ = min(η w σ, (|r| − ε σ) / (|x|² + 1)),   θ += τ sign(r) x,   θ₀ += τ sign(r)
 *
 * The paper's own η = 1/(λt), and its projection of θ into the ball of radius 1/√λ, are options.
 */
#include "daemon/learn/linear/scaled.h"

enum { SCHEDULE, PROJECT, EPSILON };
enum { SCHEDULE_SQRT, SCHEDULE_INVERSE };

typedef struct {
    double t;
    double bias;
    double scale;
    double square; /* |θ|², followed only for the projection */
} state;

static bool check(double lambda, const double *values, fault *f) {
    return lambda >= 1e-12 || (values[SCHEDULE] == SCHEDULE_SQRT && values[PROJECT] == 0) ||
           refuse(f, "the inverse schedule and the projection need a lambda of 1e-12 or more");
}

static void start(column *c) {
    state *s = c->state;
    s->scale = 1;
}

/* Follows θ = shrink θ + step x, given θ·x from before, and then projects. */
static void project(column *c, const row *x, double dot, double shrink, double step) {
    state *s = c->state;
    s->square = fmax(faded(s->square, shrink * shrink) + step * (2 * shrink * dot + step * row_square(x)), 0);
    if (s->square * c->lambda > 1) {
        scaled_multiply(c, &s->scale, 1 / sqrt(s->square * c->lambda));
        s->square = 1 / c->lambda;
    }
}

/* Takes a step of η w `pull` along x, but no longer than `longest`, given θ·x. */
static inline void descend(column *c, const row *x, double dot, double weight, double pull, double longest) {
    state *s = c->state;
    s->t += 1;
    bool inverse = c->parameters[SCHEDULE] == SCHEDULE_INVERSE;
    double eta = 1 / (inverse ? c->lambda * s->t : sqrt(s->t));
    double shrink = 1 - (inverse ? 1 / s->t : eta * c->lambda);
    double step = clamp(eta * weight * pull, -longest, longest);
    scaled_multiply(c, &s->scale, shrink);
    if (step != 0) {
        scaled_add(c, s->scale, x, step);
        s->bias += step;
    }
    if (c->parameters[PROJECT] != 0)
        project(c, x, dot, shrink, step);
}

static double learn(column *c, const row *x, double y, double weight) {
    const state *s = c->state;
    double dot = scaled_dot(c, s->scale, x);
    double served = dot + s->bias;
    descend(c, x, dot, weight, y * served <= 1 ? y : 0, (double)INFINITY);
    return served;
}

static double learn_number(column *c, const row *x, double y, double weight) {
    const state *s = c->state;
    double dot = scaled_dot(c, s->scale, x);
    double served = dot + s->bias;
    double loss = fmax(fabs(y - served) - c->parameters[EPSILON] * c->example->spread, 0);
    descend(c, x, dot, weight, copysign(c->example->spread, y - served), loss / (row_square(x) + 1));
    return served;
}

/* The steps only get shorter, so the next one shrinks the scale most. How far a projection shrinks it depends
 * on the data, so that is only given a wide margin. */
static bool may_rescale(const column *c, size_t examples) {
    const state *s = c->state;
    double loss = c->parameters[SCHEDULE] == SCHEDULE_INVERSE ? 1 / (s->t + 1) : c->lambda / sqrt(s->t + 1);
    double least = c->parameters[PROJECT] != 0 ? sqrt(SCALED_LEAST) : SCALED_LEAST;
    return loss >= 1 || fabs(s->scale) * pow(1 - loss, (double)examples) < least;
}

static serving serve(const column *c) {
    const state *s = c->state;
    return (serving){.bias = s->bias, .divisor = 1, .terms = {{.factor = s->scale}}};
}

static void shift(column *c, double *slots, double amount) {
    state *s = c->state;
    if (slots == NULL) {
        s->bias += amount;
        return;
    }
    if (c->parameters[PROJECT] != 0)
        s->square += amount * (2 * s->scale * slots[0] + amount);
    slots[0] += amount / s->scale;
}

static const char *const schedules[] = {"sqrt", "inverse", NULL};

#define SHARED_PARAMETERS                                                                                    \
    [SCHEDULE] = {"schedule", "the step is sqrt: 1/√t, or inverse: 1/(λt)", SETTING_WORD,                    \
                  .words = schedules},                                                                       \
    [PROJECT] = {"project", "true keeps the weights within a length of 1/√λ", SETTING_SWITCH}

static const setting parameters[] = {SHARED_PARAMETERS, {0}};
static const setting number_parameters[] = {SHARED_PARAMETERS, [EPSILON] = EPSILON_PARAMETER, {0}};

static const learner rule_for_numbers = {
    ONE_WEIGHT_A_FEATURE, .state_bytes = sizeof(state), .start = start, .learn = learn_number,
    .serve = serve,       .may_rescale = may_rescale,
};

static const algorithm for_numbers = {
    .name = "pegasos",
    .parameters = number_parameters,
    .check = check,
    ONE_AGAINST_REST(rule_for_numbers),
};

static const learner rule = {
    ONE_WEIGHT_A_FEATURE, .state_bytes = sizeof(state), .start = start, .learn = learn, .serve = serve,
    .shift = shift,       .may_rescale = may_rescale,
};

const algorithm algorithm_pegasos = {
    .name = "pegasos",
    .help = "a linear SVM, regularised by lambda",
    .for_numbers = &for_numbers,
    .parameters = parameters,
    .check = check,
    ONE_AGAINST_REST(rule),
};
