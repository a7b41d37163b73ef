/* auto for rewards. A target y is from 0 to 1, and a score is the log-odds of its mean. The members take the
 * steps of update.h on the logistic loss, whose slope is y − sigmoid(score). So a click is learned as by a
 * classifier, and an amount as the share of a click.
 *
 * The member with the least recent squared error serves, judged as delay.h describes. */
#include "daemon/learn/ensemble/update.h"

#define LONGEST_MEMORY 1000.0 /* examples. Before that it is half of them. */

/* A bandit sees only the actions that it favours, so one member never quite settles. */
const member_table ensemble_choosers = {
    {"adaptive 0.5", "adaptive 3", "steady 1", "steady 8", "pooled 2", "pooled 10", "annealed 100",
     "restless 200"},
    .etas = {0.5, 3, 1, 8, 2, 10, 100, 200},
    .brakes = {0, 0, 0, 0, 1, 1, 1, 0.2},
};

/* Where actions come and go, each has too few rewards for weights of its own on every feature of the context.
 * The pooled members start those weights with a far stronger prior, and so go by what actions share. */
static const quad specific_priors = {100, 100, 1, 1};

/* A weighted mean of the logistic losses of the two labels. On a wrong answer the curvature is taken as large
 * enough to end the step at the wanted margin. */
INLINE void find_losses(const double *scores, double y, losses *l) {
    for (size_t k = 0; k < MEMBERS; k++) {
        double p = sigmoid(scores[k]);
        double if_wrong = 1 / (WANTED_MARGIN + clamp(fabs(scores[k]), 0, 1000));
        l->slopes[k] = y - p;
        l->curvatures[k] =
            y * (1 - p) * (scores[k] > 0 ? p : if_wrong) + (1 - y) * p * (scores[k] < 0 ? 1 - p : if_wrong);
    }
}

static void judge_members(contest *c, const double *scores, double y, double t) {
    double kept = 1 - 1 / fmin(LONGEST_MEMORY, t / 2 + 10);
    c->examples = kept * (c->examples + 1);
    for (size_t k = 0; k < MEMBERS; k++) {
        double error = fabs(y - sigmoid(scores[k]));
        c->losses[k] = faded(c->losses[k] + error * error, kept);
        c->errors[k] = faded(c->errors[k] + error, kept);
    }
}

/* Replaces the directions of the features from `first` on, and their part in the sums. */
INLINE void pool_specific_features(size_t first, size_t count, update *u) {
    rates pooled = u->rates;
    pooled.prior *= specific_priors;
    for (size_t i = first; i < count; i++) {
        quad direction = NEWTON_DIRECTIONS(pooled, u->x.z[i], u->x.energy[i]);
        quad change = direction - u->newton_directions[i];
        u->newton_directions[i] = direction;
        QUAD_AT(u->reaches, NEWTON) += change * u->x.distance[i];
        QUAD_AT(u->bias_moves, NEWTON) -= change * u->x.centre[i];
    }
}

INLINE double learn_reward(const column *c, const row *x, double y) {
    ensemble e = ensemble_of(c);
    state *s = e.state;
    double scores[MEMBERS];
    double judged[MEMBERS];
    begin_example(c, x, scores, judged);
    double served = scores[contest_leader(&s->contest)];
    judge_members(&s->contest, judged, y, s->t);

    losses loss;
    find_losses(scores, y, &loss);
    update u = {.error = members_squared_error(&loss)};
    s->bias_energy += u.error;
    share_out_scratch(c->scratch, x->count, &u);
    if (standardise(e, x, u.error, u.x)) {
        rescore(e, x, &u, scores);
        find_losses(scores, y, &loss);
    }
    members_rates(&ensemble_choosers, s->nonzeros / s->t, &u.rates);
    find_directions(c, x->count, &u);
    pool_specific_features(c->example->general_count, x->count, &u);
    descend(e, x, &u, &loss, 1);
    return served;
}

FOR_AVX2 static double learn_with_avx2(column c, row x, double y) {
    return learn_reward(&c, &x, y);
}

/* The last feature counts tries. Each member has the count, so it is served whichever leads. */
static double learn(column *c, const row *x, double y, double weight) {
    (void)weight; /* rewards have none */
    row learned = {x->indices, x->values, x->count - 1};
    double served =
        c->kernels == &kernels_portable ? learn_reward(c, &learned, y) : learn_with_avx2(*c, learned, y);
    for (size_t k = 0; k < MEMBERS; k++)
        feature_at(ensemble_of(c), x, learned.count)->weights[k] += 1;
    c->touched = true;
    return served;
}

const learner ensemble_for_rewards = {ENSEMBLE_FIELDS, .start = start_unstretched, .learn = learn};
