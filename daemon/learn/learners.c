#include "daemon/learn/learner.h"

extern const learner learner_average, learner_perceptron, learner_pegasos, learner_auto, learner_logistic,
    learner_ftrl, learner_arow, learner_pa, learner_forest;

const learner *const learners[] = {
    &learner_average, &learner_perceptron, &learner_pegasos, &learner_auto,   &learner_logistic,
    &learner_ftrl,    &learner_arow,       &learner_pa,      &learner_forest, NULL};

const learner *learner_find(span name) {
    const learner *const *l = learners;
    while (*l != NULL && !span_is(name, (*l)->name))
        l++;
    return *l;
}

size_t learner_parameter_count(const learner *l) {
    size_t count = 0;
    while (l->parameters != NULL && l->parameters[count].name != NULL)
        count++;
    return count;
}

const learner *learner_fullest(const learner *l) {
    return l->regressor ? l->regressor : l;
}

const setting *learner_parameter(const learner *l, span name) {
    for (const setting *s = l->parameters; s != NULL && s->name != NULL; s++)
        if (span_is(name, s->name))
            return s;
    return NULL;
}

const learner *learner_for_task(const learner *l, task_kind task) {
    const learner *descriptors[] = {
        [TASK_CLASSIFY] = l, [TASK_REGRESS] = l->regressor, [TASK_CHOOSE] = l->chooser};
    return descriptors[task];
}

void learners_pack_names(buffer *out, task_kind task) {
    size_t count = 0;
    for (const learner *const *l = learners; *l != NULL; l++)
        count += learner_for_task(*l, task) != NULL;
    pack_array(out, count);
    for (const learner *const *l = learners; *l != NULL; l++)
        if (learner_for_task(*l, task) != NULL)
            pack_text(out, span_of((*l)->name));
}

void learner_shift(const learner *l, column *c, double *slots, double amount) {
    if (l->shift != NULL)
        l->shift(c, slots, amount);
    else if (slots != NULL)
        slots[0] += amount;
    else
        ((double *)c->state)[l->bias_offset / sizeof(double)] += amount;
}
