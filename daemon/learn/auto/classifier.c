/* auto for classes. update.h has its equations. */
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

/* Every member moves, since any may come to serve. Their old weights no longer say what they would answer. */
static void shift(column *c, double *slots, double amount) {
    state *s = c->state;
    double *weights = slots ? ((feature *)slots)->weights : s->biases;
    for (size_t k = 0; k < MEMBERS; k++)
        weights[k] += amount / fmax(s->contest.stretches[k], LEAST_STRETCH);
    delay_end_period(s);
}

const learner auto_for_classes = {AUTO_FIELDS, .start = start, .learn = learn, .shift = shift};
