/* The part of `stats` that says how a model is doing. */
#include "daemon/models/figures.h"
#include "daemon/models/model.h"

#include <stdio.h>

static void pack_figure(fields *map, const char *prefix, const char *name, double value) {
    char key[48];
    snprintf(key, sizeof key, "%s%s", prefix, name);
    if (isnan(value))
        pack_nil(field(map, key));
    else
        pack_double(field(map, key), value);
}

static void pack_figures(const quality *q, period_span since, bool weighted, fields *map) {
    const char *prefix = weighted ? "weighted_" : "";
    figures all = figures_of(q, since, weighted);
    pack_figure(map, prefix, "error", all.error);
    pack_figure(map, prefix, "baseline", all.baseline);
    pack_figure(map, prefix, "precision", all.precision);
    pack_figure(map, prefix, "recall", all.recall);
    if (q->binary)
        pack_figure(map, prefix, "positive_share", all.positive_share);
    if (!quality_has_probabilities(q))
        return;
    if (q->binary)
        pack_figure(map, prefix, "mean_probability", all.mean_probability);
    pack_figure(map, prefix, "log_loss", all.log_loss);
    pack_figure(map, prefix, "baseline_log_loss", all.baseline_log_loss);
}

static void pack_quality(const quality *q, period_span since, buffer *out) {
    fields map = fields_open(out);
    pack_uint(field(&map, "examples"), (uint64_t)fmin(figures_of(q, since, false).examples, 0x1p63));
    pack_figures(q, since, false, &map);
    if (quality_has_probabilities(q))
        pack_figure(&map, "", "auc", figures_auc(q, since));
    pack_figures(q, since, true, &map);
}

static void pack_alarms(const model *m, buffer *out) {
    sentence why;
    bool below_baseline = figures_below_baseline(&m->quality, &why);
    pack_array(out, below_baseline);
    if (!below_baseline)
        return;
    fields alarm = fields_open(out);
    pack_text(field(&alarm, "kind"), span_of("baseline"));
    pack_nil(field(&alarm, "field"));
    pack_text(field(&alarm, "message"), span_of(why.text));
}

static void pack_held_classes(const model *m, buffer *out) {
    size_t count = 0;
    for (size_t k = 0; k < model_columns(m); k++)
        count += model_holds_back(m, k);
    pack_array(out, count);
    for (size_t k = 0; k < model_columns(m); k++)
        if (model_holds_back(m, k))
            label_pack(out, classes_label(&m->settings.classes, k));
}

/* Each score column has a contest of its own, so a member's record is its mean over them. */
static void pack_standing(const model *m, size_t member, buffer *out) {
    column c = model_column(m);
    standing sum = {0};
    size_t served = 0;
    for (size_t k = 0; k < model_columns(m); k++) {
        model_select(m, k, &c);
        standing own = m->settings.learner->rank(&c, member);
        sum = (standing){own.name, sum.loss + own.loss, sum.error + own.error};
        served += own.serves;
    }
    fields map = fields_open(out);
    pack_text(field(&map, "member"), span_of(sum.name));
    pack_double(field(&map, "loss"), sum.loss / (double)model_columns(m));
    pack_double(field(&map, "error"), sum.error / (double)model_columns(m));
    pack_uint(field(&map, "serves"), served);
}

void model_report(const model *m, fields *out) {
    pack_uint(field(out, "examples"), m->examples);
    pack_uint(field(out, "mistakes"), m->mistakes);
    pack_quality(&m->quality, LIFETIME, field(out, "lifetime"));
    pack_quality(&m->quality, RECENT, field(out, "recent"));
    pack_alarms(m, field(out, "alarms"));
    if (model_is_open(m))
        pack_held_classes(m, field(out, "held_classes"));
    pending_report(&m->pending, field(out, "keys"));
    size_t members = model_columns(m) > 0 ? m->settings.learner->members : 0;
    if (m->settings.learner->members > 0)
        pack_array(field(out, "standings"), members);
    for (size_t member = 0; member < members; member++)
        pack_standing(m, member, out->out);
}
