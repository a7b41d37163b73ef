/* The descriptor of auto. update.h has its equations, regressor.c those for numbers, and chooser.c those for
 * rewards. */
#include "daemon/learn/auto/update.h"

FOR_AVX2 static double learn_with_avx2(column c, const row *x, double y, double weight) {
    return BY_SHAPE(x, learn_shaped, &c, y, weight);
}

double auto_learn(column *c, const row *x, double y, double weight) {
    c->touched = true;
#ifdef __x86_64__
    if (c->kernels == &kernels_avx512)
        return auto_learn_with_avx512(c, x, y, weight);
#endif
    if (c->kernels == &kernels_portable)
        return learn_shaped(c, y, weight, x);
    return learn_with_avx2(*c, x, y, weight);
}

void auto_start(column *c) {
    state *s = c->state;
    contest_start(&s->contest);
}

void auto_write_memo(const column *c, const row *x, void *out) {
    delay_write_memo(ensemble_of(c), x, out);
}

serving auto_serve(const column *c) {
    const state *s = c->state;
    size_t leader = contest_leader(&s->contest);
    serving served = {.divisor = 1};
    served.terms[leader] = (term){s->contest.stretches[leader], s->biases[leader]};
    return served;
}

/* Every member moves, since any may come to serve. Their old weights no longer say what they would answer. */
void auto_shift(column *c, double *slots, double amount) {
    state *s = c->state;
    double *weights = slots ? ((feature *)slots)->weights : s->biases;
    for (size_t k = 0; k < MEMBERS; k++)
        weights[k] += amount / fmax(s->contest.stretches[k], LEAST_STRETCH);
    delay_end_period(s);
}

/* A feature that is always there acts by how it varies, and one that is mostly absent by its whole value. A
 * word or a category counts as 1, however common it is. */
feature_facts auto_describe(const double *slots) {
    const stored_moments *m = &((const feature *)slots)->moments;
    double absence = m->variance > 0 && m->gap >= 1 ? 1 - 1 / (double)m->gap : 1;
    return (feature_facts){sqrt(m->variance + absence * m->mean * m->mean), m->count};
}

standing auto_rank(const column *c, size_t member) {
    return contest_standing(&((const state *)c->state)->contest, &classifiers, member);
}

static const setting parameters[] = {[LABEL_DELAY] = LABEL_DELAY_PARAMETER, {0}};

static const learner regressor = {.name = "auto", .parameters = parameters, AUTO_REGRESSOR_FIELDS};

static const learner chooser = {
    .name = "auto",
    .revision = 1,
    .parameters = parameters,
    AUTO_FIELDS,
    .start = auto_start_unstretched,
    .learn = auto_learn_reward,
    .rank = auto_rank_chooser,
};

const learner learner_auto = {
    .name = "auto",
    .help = "eight learners at once, of which the best lately serves; needs no tuning; gives probabilities",
    .regressor = &regressor,
    .chooser = &chooser,
    .parameters = parameters,
    AUTO_CLASSIFIER_FIELDS,
    .format_1_state_bytes = FORMAT_1_STATE_DOUBLES * sizeof(double),
    .upgrade = auto_upgrade,
};
