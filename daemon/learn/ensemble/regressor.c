/* auto for numbers. It takes the steps of update.h on the squared loss, whose slope is the residual and whose
 * curvature is 1. A feature's energy H grows by the example's weight, whatever the error, so every step is in
 * proportion to the residual and the target's scale changes nothing.
 *
 * The member with the least recent squared error serves, judged as delay.h describes. */
#include "daemon/learn/ensemble/update.h"

#define LONGEST_MEMORY 2000.0  /* examples. Before that it is half of them. */
#define LARGEST_ERROR 10.0     /* times the leader's usual one */
#define LEAST_USUAL_ERROR 1e-4 /* of the targets' spread */

/* Added to the direction of one member's bias, which then takes up most of each error. That member all but
 * repeats the last target, and wins on a time series whose outcomes are known before the next prediction. */
enum { CHASING = 1 };
#define CHASING_DIRECTION 4.0

/* The annealed members settle at three speeds, since steps of 1/t are too short for similar columns. */
const member_table ensemble_regressors = {
    {"adaptive 1", "chasing", "steady 0.02", "steady 0.3", "annealed 1", "annealed 4", "annealed 20",
     "dropout"},
    .etas = {1, 0.01, 0.02, 0.3, 1, 3, 10, 3},
    .lambdas = {0, 0, 0, 0, 0, 0, 0, 0.2},
    .brakes = {0, 0, 0, 0, 1, 0.25, 0.05, 1},
};

/* An error counts only so far beyond that of predicting the usual target. So one wild feature decides no
 * contest, but a large target counts in full. */
static void judge_members(contest *c, const double *errors, double weight, double t, double spread,
                          double baseline_error) {
    c->total_weight += weight;
    double importance = weight * t / c->total_weight;
    double usual = c->examples > 0 ? sqrt(fabs(c->losses[contest_leader(c)]) / c->examples) : 0;
    double largest = baseline_error + LARGEST_ERROR * (usual + LEAST_USUAL_ERROR * spread);
    double kept = 1 - 1 / fmin(LONGEST_MEMORY, t / 2 + 10);
    c->examples = kept * (c->examples + importance);
    for (size_t k = 0; k < MEMBERS; k++) {
        double error = fmin(fabs(errors[k]), largest);
        c->losses[k] = faded(c->losses[k] + importance * error * error, kept);
        c->errors[k] = faded(c->errors[k] + importance * error, kept);
    }
}

INLINE double learn_number(const column *c, const row *x, double y, double weight) {
    ensemble e = ensemble_of(c);
    state *s = e.state;
    double scores[MEMBERS];
    double judged[MEMBERS];
    begin_example(c, x, scores, judged);
    size_t leader = contest_leader(&s->contest);
    double served = scores[leader];
    if (c->judged != NULL)
        *c->judged = judged[leader];
    for (size_t k = 0; k < MEMBERS; k++)
        judged[k] -= y;
    judge_members(&s->contest, judged, weight, s->t, c->example->spread, fabs(y - c->example->usual_target));

    update u = {.error = weight};
    s->bias_energy += weight;
    share_out_scratch(c->scratch, x->count, &u);
    if (standardise(e, x, weight, u.x))
        rescore(e, x, &u, scores);
    losses loss;
    for (size_t k = 0; k < MEMBERS; k++) {
        loss.slopes[k] = y - scores[k];
        loss.curvatures[k] = 1;
    }
    members_rates(&ensemble_regressors, s->nonzeros / s->t, &u.rates);
    find_directions(c, x->count, &u);
    u.reaches[CHASING] += CHASING_DIRECTION;
    u.bias_moves[CHASING] += CHASING_DIRECTION;
    descend(e, x, &u, &loss, weight);
    return served;
}

FOR_AVX2 static double learn_with_avx2(column c, row x, double y, double weight) {
    return learn_number(&c, &x, y, weight);
}

static double learn(column *c, const row *x, double y, double weight) {
    c->touched = true;
    if (c->kernels == &kernels_portable)
        return learn_number(c, x, y, weight);
    return learn_with_avx2(*c, *x, y, weight);
}

const learner ensemble_for_numbers = {ENSEMBLE_FIELDS, .start = start_unstretched, .learn = learn};
