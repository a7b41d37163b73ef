/* The descriptor of auto. update.h has its equations. */
#include "daemon/learn/auto/update.h"

FOR_AVX2 static double learn_with_avx2(column c, const row *x, double y, double weight) {
    return BY_SHAPE(x, learn_shaped, &c, y, weight);
}

static double learn(column *c, const row *x, double y, double weight) {
    c->touched = true;
#ifdef __x86_64__
    if (c->kernels == &kernels_avx512)
        return auto_learn_with_avx512(c, x, y, weight);
#endif
    if (c->kernels == &kernels_portable)
        return learn_shaped(c, y, weight, x);
    return learn_with_avx2(*c, x, y, weight);
}

static void start(column *c) {
    state *s = c->state;
    contest_start(&s->contest);
}

static void write_memo(const column *c, const row *x, void *out) {
    delay_write_memo(ensemble_of(c), x, out);
}

static serving serve(const column *c) {
    const state *s = c->state;
    size_t leader = contest_leader(&s->contest);
    serving served = {.divisor = 1};
    served.terms[leader] = (term){s->contest.stretches[leader], s->biases[leader]};
    return served;
}

/* Every member moves, since any may come to serve. Their old weights no longer say what they would answer. */
static void shift(column *c, double *slots, double amount) {
    state *s = c->state;
    double *weights = slots ? ((feature *)slots)->weights : s->biases;
    for (size_t k = 0; k < MEMBERS; k++)
        weights[k] += amount / fmax(s->contest.stretches[k], LEAST_STRETCH);
    delay_end_period(s);
}

/* A feature that is always there acts by how it varies, and one that is mostly absent by its whole value. A
 * word or a category counts as 1, however common it is. */
static feature_facts describe(const double *slots) {
    const stored_moments *m = &((const feature *)slots)->moments;
    double absence = m->variance > 0 && m->gap >= 1 ? 1 - 1 / (double)m->gap : 1;
    return (feature_facts){sqrt(m->variance + absence * m->mean * m->mean), m->count};
}

static standing rank(const column *c, size_t member) {
    const contest *all = &((const state *)c->state)->contest;
    double examples = all->examples > 0 ? all->examples : 1;
    return (standing){member_names[member], all->losses[member] / examples, all->errors[member] / examples,
                      member == contest_leader(all)};
}

static const setting parameters[] = {
    [LABEL_DELAY] = {"label_delay", "examples by which labels may trail predictions", SETTING_COUNT, 1024, 0,
                     1e9},
    {0},
};

const learner learner_auto = {
    .name = "auto",
    .help = "eight learners at once, of which the best lately serves; needs no tuning; gives probabilities",
    .parameters = parameters,
    .slots = SLOTS,
    .terms = MEMBERS,
    .scratch = SCRATCH_DOUBLES,
    .members = MEMBERS,
    .state_bytes = sizeof(state),
    .memo_bytes = sizeof(memo),
    .gives_probabilities = true,
    .limits_weights = true,
    .fetches_ahead = true,
    .start = start,
    .learn = learn,
    .serve = serve,
    .shift = shift,
    .describe = describe,
    .rank = rank,
    .write_memo = write_memo,
    .format_1_state_bytes = FORMAT_1_STATE_DOUBLES * sizeof(double),
    .upgrade = auto_upgrade,
};
