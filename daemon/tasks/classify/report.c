/* How a model is doing, for `stats`, `history`, heartbeats and metrics. */
#include "daemon/tasks/classify/classify.h"
#include "daemon/tasks/classify/figures.h"

#include <stdio.h>

static void add_figure(fields *map, const char *prefix, const char *name, double value) {
    char key[48];
    snprintf(key, sizeof key, "%s%s", prefix, name);
    pack_figure(field(map, key), value);
}

static void add_figures(const quality *q, period_span since, bool weighted, fields *map) {
    const char *prefix = weighted ? "weighted_" : "";
    figures all = figures_of(q, since, weighted);
    add_figure(map, prefix, "error", all.error);
    add_figure(map, prefix, "baseline", all.baseline);
    add_figure(map, prefix, "precision", all.precision);
    add_figure(map, prefix, "recall", all.recall);
    if (q->binary)
        add_figure(map, prefix, "positive_share", all.positive_share);
    if (!quality_has_probabilities(q))
        return;
    if (q->binary)
        add_figure(map, prefix, "mean_probability", all.mean_probability);
    add_figure(map, prefix, "log_loss", all.log_loss);
    add_figure(map, prefix, "baseline_log_loss", all.baseline_log_loss);
}

static void pack_quality(const quality *q, period_span since, buffer *out) {
    fields map = fields_open(out);
    pack_uint(field(&map, "examples"), (uint64_t)fmin(figures_of(q, since, false).examples, 0x1p63));
    add_figures(q, since, false, &map);
    if (quality_has_probabilities(q))
        add_figure(&map, "", "auc", figures_auc(q, since));
    add_figures(q, since, true, &map);
}

/* Where labels come late, a new model's first answers are guesses, however well it learns. */
static bool is_below_baseline(const estimator *e, uint64_t examples, model_alarm *why) {
    const classifier *c = classifier_of(e);
    double before_recent = (double)examples - (double)(c->quality.window + c->quality.in_window);
    if (e->drift.served_blank > 0 && before_recent < e->drift.served_blank)
        return false;
    return figures_below_baseline(&c->quality, e->settings->live.decision.threshold > 0, why);
}

/* The recent figures now cover just the window that has ended, so the model was sound at least up to its
 * start. */
void classify_note_window(estimator *e, uint64_t example) {
    const classifier *c = classifier_of(e);
    model_alarm ignored;
    if (!is_below_baseline(e, example, &ignored))
        e->drift.beat_baseline = (double)(example - size_min(example, c->quality.window));
}

/* A rise of the error dates the trouble more closely than the windows do. */
size_t classify_list_alarms(const estimator *e, model_alarm room[MOST_TASK_ALARMS]) {
    const drift *d = &e->drift;
    size_t count = 0;
    if (is_below_baseline(e, e->examples, &room[0])) {
        room[0].kind = ALARM_BASELINE;
        room[0].since = (uint64_t)fmin(fmax(d->beat_baseline, d->last_onset), 0x1p63);
        room[0].field[0] = room[0].restore_point[0] = '\0';
        room[0].is_of_predictions = false;
        count++;
    }
    return count + drift_describe(d, "the error", &room[count]);
}

static void pack_held_classes(const estimator *e, buffer *out) {
    size_t count = 0;
    for (size_t k = 0; k < estimator_served_outputs(e); k++)
        count += predictor_holds_back(&e->predictor, k);
    pack_array(out, count);
    for (size_t k = 0; k < estimator_served_outputs(e); k++)
        if (predictor_holds_back(&e->predictor, k))
            label_pack(out, classes_label(&e->settings->classes, k));
}

void classify_report(const estimator *e, fields *out) {
    pack_quality(&classifier_of(e)->quality, LIFETIME, field(out, "lifetime"));
    pack_quality(&classifier_of(e)->quality, RECENT, field(out, "recent"));
    cutoff_report(&classifier_of(e)->cutoff, &e->settings->live, out);
    if (classify_is_open(e))
        pack_held_classes(e, field(out, "held_classes"));
    predictor_report(&e->predictor, estimator_served_outputs(e), 1, out);
}

void classify_report_history(const estimator *e, bool with_values, fields *out) {
    const classifier *c = classifier_of(e);
    history_report(&c->history, &c->quality, &e->settings->classes, out);
    if (with_values)
        scatter_report(&c->scatter, &e->settings->classes, out);
}

recent_figures classify_recent(const estimator *e) {
    const quality *q = &classifier_of(e)->quality;
    model_alarm why;
    figures plain = figures_of(q, RECENT, false);
    return (recent_figures){e->task,
                            {plain.error, plain.baseline, plain.log_loss,
                             figures_of(q, RECENT, true).log_loss, figures_auc(q, RECENT)},
                            is_below_baseline(e, e->examples, &why)};
}
