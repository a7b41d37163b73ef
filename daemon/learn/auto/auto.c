/* The predictor auto. update.h has its equations, regressor.c those for numbers, and chooser.c those for
 * rewards. */
#include "daemon/learn/auto/auto.h"

#include "daemon/learn/auto/update.h"

void auto_write_memo(const predictor *p, const row *positions, void *out) {
    column c = column_of(p, 0);
    delay_write_memo(ensemble_of(&c), positions, out);
}

/* Each output has a contest of its own, so a member's record is its mean over them. */
static void pack_standing(const predictor *p, size_t outputs, size_t member, double unit, fields *map) {
    double loss = 0;
    double error = 0;
    size_t served = 0;
    for (size_t k = 0; k < outputs; k++) {
        const contest *own = &((const state *)column_of(p, k).state)->contest;
        double examples = own->examples > 0 ? own->examples : 1;
        loss += own->losses[member] / examples;
        error += own->errors[member] / examples;
        served += member == contest_leader(own);
    }
    pack_double(field(map, "loss"), unit * unit * loss / (double)outputs);
    pack_double(field(map, "error"), unit * error / (double)outputs);
    pack_uint(field(map, "serves"), served);
}

void auto_report(const predictor *p, size_t outputs, double unit, fields *out) {
    const member_table *const tables[] = {[OBJECTIVE_CLASSES] = &classifiers,
                                          [OBJECTIVE_NUMBERS] = &auto_regressors,
                                          [OBJECTIVE_REWARDS] = &auto_choosers};
    size_t members = outputs > 0 ? MEMBERS : 0;
    pack_array(field(out, "standings"), members);
    for (size_t member = 0; member < members; member++) {
        fields map = fields_open(out->out);
        pack_text(field(&map, "member"), span_of(tables[p->objective]->names[member]));
        pack_standing(p, outputs, member, unit, &map);
    }
}

static const predictor_methods methods = {
    ONE_AGAINST_REST_METHODS,
    .memo_bytes = sizeof(memo),
    .write_memo = auto_write_memo,
    .report = auto_report,
};

static const setting parameters[] = {[LABEL_DELAY] = LABEL_DELAY_PARAMETER, {0}};

#define SHARED_FIELDS .name = "auto", .parameters = parameters, .limits_weights = true, .methods = &methods

const algorithm algorithm_auto = {
    SHARED_FIELDS,
    .help = "eight learners at once, of which the best lately serves; needs no tuning; gives probabilities",
    .for_numbers = &(const algorithm){SHARED_FIELDS, .rule = &auto_for_numbers},
    .for_rewards = &(const algorithm){SHARED_FIELDS, .rule = &auto_for_rewards, .revision = 1},
    .gives_probabilities = true,
    .rule = &auto_for_classes,
};
