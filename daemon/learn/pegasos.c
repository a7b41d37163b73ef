/* Pegasos (Shalev-Shwartz, Singer and Srebro, 2007): stochastic descent on the SVM's objective,
 * λ/2 |θ|² + hinge loss. For the t-th example, of weight w, with η = 1/√t and m = y (θ·x + θ₀):
 *
 *     θ *= 1 − ηλ
 *     if m ≤ 1:   θ += η w y x,   θ₀ += η w y
 */
#include "daemon/learn/scaled.h"

typedef struct {
    double t;
    double bias;
    double scale;
} state;

static void start(column *c) {
    state *s = c->state;
    s->scale = 1;
}

static double score(const column *c, const row *x) {
    const state *s = c->state;
    return scaled_dot(c, s->scale, x) + s->bias;
}

static double learn(column *c, const row *x, double y, double weight) {
    state *s = c->state;
    s->t += 1;
    double eta = 1 / sqrt(s->t);
    double served = score(c, x);
    scaled_multiply(c, &s->scale, 1 - eta * c->lambda);
    if (y * served <= 1) {
        scaled_add(c, s->scale, x, eta * weight * y);
        s->bias += eta * weight * y;
    }
    return served;
}

static serving serve(const column *c) {
    const state *s = c->state;
    return (serving){s->bias, {s->scale}};
}

const learner learner_pegasos = {
    .name = "pegasos",
    .help = "a linear SVM, regularised by lambda",
    .slots = 1,
    .terms = 1,
    .state_bytes = sizeof(state),
    .start = start,
    .learn = learn,
    .score = score,
    .serve = serve,
};
