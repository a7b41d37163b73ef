/* The part of `stats` that says how a model is doing. */
#include "daemon/models/model.h"

static double since(const counter *c, int first_period) {
    double sum = 0;
    for (int period = first_period; period < PERIODS; period++)
        sum += (double)c->in[period];
    return sum;
}

static void pack_ratio(fields *map, const char *key, double part, double whole) {
    if (whole > 0)
        pack_double(field(map, key), part / whole);
    else
        pack_nil(field(map, key));
}

/* Of the positive class, or else the means over the classes that came. */
static void pack_precision_and_recall(const quality *q, int first, fields *map) {
    const class_counters *all = BUFFER_ITEMS(&q->classes, class_counters);
    if (q->binary) {
        pack_ratio(map, "precision", since(&all[1].right, first), since(&all[1].predicted, first));
        pack_ratio(map, "recall", since(&all[1].right, first), since(&all[1].actual, first));
        return;
    }
    double precisions = 0;
    double recalls = 0;
    double present = 0;
    for (size_t k = 0; k < BUFFER_COUNT(&q->classes, class_counters); k++) {
        precisions += since(&all[k].right, first) / fmax(since(&all[k].predicted, first), 1);
        recalls += since(&all[k].right, first) / fmax(since(&all[k].actual, first), 1);
        present += since(&all[k].actual, first) > 0;
    }
    pack_ratio(map, "precision", precisions, present);
    pack_ratio(map, "recall", recalls, present);
}

static void pack_odds(const quality *q, int first, fields *map) {
    const odds_counters *odds = BUFFER_ITEMS(&q->odds, odds_counters);
    double loss = since(&odds->rescalings, first) * 500 * M_LN2;
    for (int period = first; period < PERIODS; period++)
        loss -= log(q->likelihoods[period]);
    pack_ratio(map, "log_loss", loss, since(&odds->scored, first));
    double negatives = 0;
    double positives = 0;
    double ordered_pairs = 0;
    for (size_t bin = 0; bin < SCORE_BINS; bin++) {
        ordered_pairs +=
            since(&odds->bins[1][bin], first) * (negatives + since(&odds->bins[0][bin], first) / 2);
        negatives += since(&odds->bins[0][bin], first);
        positives += since(&odds->bins[1][bin], first);
    }
    pack_ratio(map, "auc", ordered_pairs, positives * negatives);
}

typedef struct {
    double examples;
    double right;
    double majority;
} totals;

static totals add_up(const quality *q, int first) {
    const class_counters *all = BUFFER_ITEMS(&q->classes, class_counters);
    totals t = {0};
    for (size_t k = 0; k < BUFFER_COUNT(&q->classes, class_counters); k++) {
        t.examples += since(&all[k].actual, first);
        t.right += since(&all[k].right, first);
        t.majority = fmax(t.majority, since(&all[k].actual, first));
    }
    return t;
}

error_rates model_recent_errors(const model *m) {
    totals t = add_up(&m->quality, PREVIOUS);
    return (error_rates){(t.examples - t.right) / t.examples, (t.examples - t.majority) / t.examples};
}

static void pack_quality(const quality *q, int first, buffer *out) {
    totals t = add_up(q, first);
    fields map = fields_open(out);
    pack_uint(field(&map, "examples"), (uint64_t)fmin(t.examples, 0x1p63));
    pack_ratio(&map, "error", t.examples - t.right, t.examples);
    pack_ratio(&map, "baseline", t.examples - t.majority, t.examples);
    pack_precision_and_recall(q, first, &map);
    if (q->odds.size > 0)
        pack_odds(q, first, &map);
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
    pack_ratio(&map, "loss", sum.loss, (double)model_columns(m));
    pack_ratio(&map, "error", sum.error, (double)model_columns(m));
    pack_uint(field(&map, "serves"), served);
}

void model_report(const model *m, fields *out) {
    pack_uint(field(out, "examples"), m->examples);
    pack_uint(field(out, "mistakes"), m->mistakes);
    pack_quality(&m->quality, EARLIER, field(out, "lifetime"));
    pack_quality(&m->quality, PREVIOUS, field(out, "recent"));
    keys_report(&m->keys, field(out, "keys"));
    size_t members = model_columns(m) > 0 ? m->settings.learner->members : 0;
    if (m->settings.learner->members > 0)
        pack_array(field(out, "standings"), members);
    for (size_t member = 0; member < members; member++)
        pack_standing(m, member, out->out);
}
