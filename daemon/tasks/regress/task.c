/* The task's descriptor, how it predicts, and how it is stored. */
#include "daemon/tasks/regress/regress.h"

#include "daemon/tasks/driving.h"
#include "daemon/tasks/sums.h"
#include "proto/examples/common_settings.h"
#include "proto/tasks/regress/values.h"

static void stop(estimator *e) {
    BUFFERS_DO(buffer_fini, &regressor_of(e)->answers, &regressor_of(e)->curve.points);
}

static size_t bytes(const estimator *e) {
    return regressor_of(e)->curve.points.size + regressor_of(e)->answers.size;
}

static bool predict(const estimator *e, const batch *b, size_t top, workspace *w, fields *reply, fault *f) {
    if (!scoring_run(e, b, top > 0, w, f))
        return false;
    values_pack(BUFFER_ITEMS(&w->scores, double), b->count, regressor_of(e)->interval.radius, reply);
    return true;
}

static size_t reply_bytes(const estimator *, const batch *b, size_t) {
    return b->count * 3 * NUMBER_BYTES;
}

static void write_served(const estimator *e, fields *delta) {
    values_pack_limits(&e->predictor.bounds, regressor_of(e)->interval.radius, delta);
}

static void write_memo(const estimator *e, const row *positions, void *memo) {
    const regressor *r = regressor_of(e);
    memcpy(memo, &(number_memo){r->interval.radius, r->targets.mean}, sizeof(number_memo));
    if (methods_of(&e->predictor)->write_memo != NULL)
        methods_of(&e->predictor)->write_memo(&e->predictor, positions, (char *)memo + sizeof(number_memo));
}

static void write_state(const estimator *e, uint64_t, fields *record) {
    const regressor *r = regressor_of(e);
    sums_write(&r->targets, sizeof r->targets, field(record, "targets"));
    sums_write(&r->interval, sizeof r->interval, field(record, "interval"));
    sums_write(&r->quality, sizeof r->quality, field(record, "quality"));
}

static bool read_state(estimator *e, const object *record, fault *f) {
    regressor *r = regressor_of(e);
    if (!sums_read_field(record, "targets", -LARGEST_SUM, &r->targets, sizeof r->targets, f) ||
        !sums_read_field(record, "interval", -LARGEST_SUM, &r->interval, sizeof r->interval, f))
        return false;
    if (!targets_are_sound(&r->targets) || r->interval.radius < 0)
        return refuse(f, "targets or interval has a count, a range or a variance below 0");
    regress_follow_targets(e);
    return sums_read_field(record, "quality", 0, &r->quality, sizeof r->quality, f);
}

const task task_regress = {
    .form = &form_regress,
    .objective = OBJECTIVE_NUMBERS,
    .ability = ", which can predict numbers",
    .settings = {[INTERVAL] = &setting_interval, &setting_expired_label},
    .silence = &setting_expired_label,
    .record_keys = (const char *const[]){"targets", "interval", "quality", NULL},
    .figures = {{"recent_rmse", "perceptd_model_recent_rmse",
                 "The root mean squared error over the last one to two windows."},
                {"recent_baseline_rmse", "perceptd_model_recent_baseline_rmse",
                 "The same for predicting the running mean."},
                {"recent_coverage", "perceptd_model_recent_coverage_ratio",
                 "The share of those outcomes that lay within their intervals."}},
    .state_bytes = sizeof(regressor),
    .stop = stop,
    .bytes = bytes,
    .learn = regress_learn,
    .predict = predict,
    .reply_bytes = reply_bytes,
    .write_served = write_served,
    .memo_bytes = regress_memo_bytes,
    .write_memo = write_memo,
    .report = regress_report,
    .report_history = regress_report_history,
    .recent = regress_recent,
    .list_alarms = regress_list_alarms,
    .write_state = write_state,
    .read_state = read_state,
};
