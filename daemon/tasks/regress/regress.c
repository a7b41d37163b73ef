/* The task's descriptor, how it predicts, and how it is stored. */
#include "daemon/tasks/regress/regress.h"

#include "daemon/tasks/scoring.h"
#include "daemon/tasks/sums.h"

#include <stdlib.h>

static bool start(estimator *e, fault *f) {
    e->task_state = calloc(1, sizeof(regressor));
    return e->task_state ? estimator_add_column(e, (resources){0}, f) : fail_memory(f);
}

static void stop(estimator *e) {
    regressor *r = regressor_of(e);
    if (r == NULL)
        return;
    buffer_fini(&r->answers);
    buffer_fini(&r->curve.points);
    free(r);
}

static size_t bytes(const estimator *e) {
    const regressor *r = regressor_of(e);
    return sizeof *r + r->curve.points.size + r->answers.size;
}

/* The learner's score is in the targets' units, which this takes into the formula. */
static serving serve(const estimator *e, size_t index) {
    const target_scale *targets = &regressor_of(e)->targets;
    serving served = estimator_serve(e, index);
    for (size_t j = 0; j < e->learner->terms; j++)
        served.terms[j].factor *= targets_unit(targets);
    served.bias = served.bias * targets_unit(targets) + targets->centre * served.divisor;
    return served;
}

static bool predict(const estimator *e, const batch *b, size_t top, workspace *w, fields *reply, fault *f) {
    if (!scoring_run_linear(e, b, top > 0, w, f))
        return false;
    value_limits limits = regress_limits(e);
    double *values = BUFFER_ITEMS(&w->scores, double);
    for (size_t i = 0; i < b->count; i++) {
        values[i] = value_of(&limits, estimator_trees(e), &b->rows[i], values[i]);
        pace_spend(w->resources.pace, e->forest ? WORK_OF_TREES : 1);
        if (e->forest != NULL && !pace_check_wanted(w->resources.pace, f))
            return false;
    }
    values_pack(&limits, values, b->count, reply);
    return true;
}

static size_t explained_column(const double *scores, size_t count) {
    (void)scores;
    return count - 1;
}

static void write_served(const estimator *e, fields *delta) {
    value_limits limits = regress_limits(e);
    value_limits_pack(&limits, delta);
}

static void write_memo(const estimator *e, const row *x, void *memo) {
    const regressor *r = regressor_of(e);
    memcpy(memo, &(number_memo){r->interval.radius, r->targets.mean}, sizeof(number_memo));
    column c = estimator_column(e);
    estimator_select(e, 0, &c);
    if (e->learner->write_memo != NULL)
        e->learner->write_memo(&c, x, (char *)memo + sizeof(number_memo));
}

static void write_state(const estimator *e, uint64_t since, fields *record) {
    (void)since;
    const regressor *r = regressor_of(e);
    sums_write(&r->targets, sizeof r->targets, field(record, "targets"));
    sums_write(&r->interval, sizeof r->interval, field(record, "interval"));
    sums_write(&r->quality, sizeof r->quality, field(record, "quality"));
}

static bool doubts_error(const estimator *e) {
    return drift_has_doubts(&regressor_of(e)->drift);
}

static void write_watch(const estimator *e, fields *record) {
    drift_write(&regressor_of(e)->drift, record);
}

static bool read_state(estimator *e, const object *record, uint64_t format, fault *f) {
    (void)format;
    regressor *r = regressor_of(e);
    if (!sums_read_field(record, "targets", -LARGEST_SUM, &r->targets, sizeof r->targets, f) ||
        !sums_read_field(record, "interval", -LARGEST_SUM, &r->interval, sizeof r->interval, f))
        return false;
    if (!targets_are_sound(&r->targets) || r->interval.radius < 0)
        return refuse(f, "targets or interval has a count, a range or a variance below 0");
    return sums_read_field(record, "quality", 0, &r->quality, sizeof r->quality, f) &&
           drift_apply(&r->drift, record, f);
}

const task task_regress = {
    .start = start,
    .stop = stop,
    .bytes = bytes,
    .learn = regress_learn,
    .predict = predict,
    .explained_column = explained_column,
    .serve = serve,
    .write_served = write_served,
    .memo_bytes = regress_memo_bytes,
    .write_memo = write_memo,
    .report = regress_report,
    .report_history = regress_report_history,
    .report_answers = regress_report_answers,
    .recent = regress_recent,
    .list_alarms = regress_list_alarms,
    .write_state = write_state,
    .doubts_error = doubts_error,
    .write_watch = write_watch,
    .read_state = read_state,
};
