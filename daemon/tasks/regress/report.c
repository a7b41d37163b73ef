/* How well a model predicts numbers, for `stats`, `history`, alarms, heartbeats and metrics. */
#include "daemon/tasks/regress/regress.h"
#include "daemon/tasks/sums.h"

#include <stdio.h>

enum { REMEMBERED_ANSWERS = 200, LIFETIME = EARLIER, RECENT = PREVIOUS };

#define LARGE_ERROR 2.0       /* times the usual one */
#define USUAL_EXAMPLES 5000.0 /* that the usual error covers, or a quarter of all if that is less */
#define FEWEST_TO_JUDGE 1000.0
#define USEFUL_RMSE 0.995 /* of the baseline's */

static void add_sums(error_sums *sums, const error_sums *more, double weight) {
    sums->examples += weight * more->examples;
    sums->squares = fmin(sums->squares + weight * more->squares, LARGEST_SUM);
    sums->absolutes += weight * more->absolutes;
    sums->baseline_squares = fmin(sums->baseline_squares + weight * more->baseline_squares, LARGEST_SUM);
    sums->covered += weight * more->covered;
}

static error_sums sums_since(const error_sums periods[PERIODS], size_t first) {
    error_sums sums = {0};
    for (size_t period = first; period < PERIODS; period++)
        add_sums(&sums, &periods[period], 1);
    return sums;
}

static void roll(error_sums periods[PERIODS]) {
    add_sums(&periods[EARLIER], &periods[PREVIOUS], 1);
    periods[PREVIOUS] = periods[CURRENT];
    periods[CURRENT] = (error_sums){0};
}

/* With no examples they are NaN. */
typedef struct {
    double rmse;
    double mae;
    double baseline_rmse;
    double coverage;
} error_figures;

static error_figures figures_of(const error_sums periods[PERIODS], size_t first) {
    error_sums sums = sums_since(periods, first);
    double examples = sums.examples > 0 ? sums.examples : (double)NAN;
    return (error_figures){sqrt(sums.squares / examples), sums.absolutes / examples,
                           sqrt(sums.baseline_squares / examples), sums.covered / examples};
}

static curve_point present_point(const regression_quality *q) {
    error_figures recent = figures_of(q->plain, RECENT);
    return (curve_point){sums_since(q->plain, LIFETIME).examples,
                         {recent.rmse, recent.mae, recent.baseline_rmse, recent.coverage}};
}

static void remember(regressor *r, const answered_number *a) {
    if (BUFFER_COUNT(&r->answers, answered_number) < REMEMBERED_ANSWERS) {
        buffer_append(&r->answers, a, sizeof *a);
    } else {
        BUFFER_ITEMS(&r->answers, answered_number)[r->oldest_answer] = *a;
        r->oldest_answer = (r->oldest_answer + 1) % REMEMBERED_ANSWERS;
    }
    if (curve_count(&r->curve))
        curve_add(&r->curve, present_point(&r->quality));
}

/* The alarms go by the examples that were answered with an interval, and had no wild target. */
static void watch(estimator *e, const error_sums *one, double weight, bool counts, uint64_t example) {
    regressor *r = regressor_of(e);
    regression_quality *q = &r->quality;
    bool is_large = counts && one->absolutes > LARGE_ERROR * q->usual_error;
    drift_note(&e->drift, 0, is_large, example);
    if (!counts)
        return;
    add_sums(&q->watched[CURRENT], one, weight);
    q->usual_error += (one->absolutes - q->usual_error) / fmin(USUAL_EXAMPLES, q->watched_count / 4 + 1);
    q->watched_count += 1;
}

/* Fills `why` if the model has lately done no better than the running mean. */
static bool is_below_baseline(const estimator *e, model_alarm *why) {
    const regression_quality *q = &regressor_of(e)->quality;
    error_figures recent = figures_of(q->watched, RECENT);
    if (q->watched_count < FEWEST_TO_JUDGE + (double)e->settings->window ||
        !(recent.rmse > USEFUL_RMSE * recent.baseline_rmse))
        return false;
    *why = (model_alarm){ALARM_BASELINE};
    why->since = (uint64_t)fmin(fmax(e->drift.beat_baseline, e->drift.last_onset), 0x1p63);
    snprintf(
        why->message, sizeof why->message,
        "lately the model is no better than its baseline: its RMSE is %.4g, where the running mean gets %.4g",
        recent.rmse, recent.baseline_rmse);
    return true;
}

static void end_window(estimator *e, uint64_t example) {
    regressor *r = regressor_of(e);
    roll(r->quality.plain);
    roll(r->quality.weighted);
    roll(r->quality.watched);
    r->quality.in_window = 0;
    model_alarm ignored;
    if (!is_below_baseline(e, &ignored))
        e->drift.beat_baseline = (double)(example - size_min(example, e->settings->window));
}

bool regress_count(estimator *e, answered_number a, double weight, bool is_wild, uint64_t example) {
    regressor *r = regressor_of(e);
    double error = fmin(fabs(a.actual - a.value), 2 * LARGEST_TARGET);
    double baseline_error = fmin(fabs(a.actual - a.then.baseline), 2 * LARGEST_TARGET);
    bool is_covered = a.actual >= a.value - a.then.radius && a.actual <= a.value + a.then.radius;
    error_sums one = {1, error * error, error, baseline_error * baseline_error, is_covered};
    add_sums(&r->quality.plain[CURRENT], &one, 1);
    add_sums(&r->quality.weighted[CURRENT], &one, weight);
    watch(e, &one, weight, !is_wild && a.then.radius > 0, example);
    r->quality.in_window += 1;
    if (r->quality.in_window >= (double)e->settings->window)
        end_window(e, example);
    remember(r, &a);
    return is_covered;
}

static void pack_quality(const regression_quality *q, size_t first, buffer *out) {
    error_figures plain = figures_of(q->plain, first);
    error_figures weighted = figures_of(q->weighted, first);
    fields map = fields_open(out);
    pack_uint(field(&map, "examples"), (uint64_t)fmin(sums_since(q->plain, first).examples, 0x1p63));
    pack_figure(field(&map, "rmse"), plain.rmse);
    pack_figure(field(&map, "mae"), plain.mae);
    pack_figure(field(&map, "baseline_rmse"), plain.baseline_rmse);
    pack_figure(field(&map, "coverage"), plain.coverage);
    pack_figure(field(&map, "weighted_rmse"), weighted.rmse);
    pack_figure(field(&map, "weighted_mae"), weighted.mae);
    pack_figure(field(&map, "weighted_baseline_rmse"), weighted.baseline_rmse);
}

void regress_report(const estimator *e, fields *out) {
    const regressor *r = regressor_of(e);
    pack_quality(&r->quality, LIFETIME, field(out, "lifetime"));
    pack_quality(&r->quality, RECENT, field(out, "recent"));
    pack_double(field(out, "target_mean"), r->targets.mean);
    pack_double(field(out, "radius"), r->interval.radius);
    pack_uint(field(out, "wild_targets"),
              (uint64_t)clamp(sums_since(r->quality.plain, LIFETIME).examples - r->targets.count, 0, 0x1p63));
    predictor_report(&e->predictor, 1, e->predictor.unit, out);
}

void regress_report_history(const estimator *e, bool with_values, fields *out) {
    static const char *const names[] = {"rmse", "mae", "baseline_rmse", "coverage"};
    const regressor *r = regressor_of(e);
    curve_pack(&r->curve, present_point(&r->quality), names, COUNT_OF(names), field(out, "curve"));
    if (!with_values)
        return;
    size_t count = BUFFER_COUNT(&r->answers, answered_number);
    pack_array(field(out, "answers"), count);
    for (size_t i = 0; i < count; i++) {
        const answered_number *a =
            &BUFFER_ITEMS(&r->answers, answered_number)[(r->oldest_answer + i) % count];
        fields map = fields_open(out->out);
        pack_double(field(&map, "actual"), a->actual);
        pack_double(field(&map, "value"), a->value);
        pack_double(field(&map, "lower"), a->value - a->then.radius);
        pack_double(field(&map, "upper"), a->value + a->then.radius);
    }
}

recent_figures regress_recent(const estimator *e) {
    error_figures plain = figures_of(regressor_of(e)->quality.plain, RECENT);
    model_alarm why;
    return (recent_figures){
        e->task, {plain.rmse, plain.baseline_rmse, plain.coverage}, is_below_baseline(e, &why)};
}

size_t regress_list_alarms(const estimator *e, model_alarm room[MOST_TASK_ALARMS]) {
    size_t count = is_below_baseline(e, &room[0]);
    return count + drift_describe(&e->drift, "the share of errors above twice the usual size", &room[count]);
}
