#include "daemon/tasks/classify/figures.h"

#include "proto/scoring/metrics.h"

#include <stdio.h>

/* To be called worse than its baseline a model needs few examples. To be called no better it needs more, and
 * enough that are not of the commonest class. */
enum { FEWEST_TO_JUDGE = 100, FEWEST_TO_DISMISS = 1000, FEWEST_OTHERS = 50 };
/* The shares of the baseline's log loss and error that a useful model stays below. */
#define USEFUL_LOG_LOSS 0.99
#define USEFUL_ERROR 0.95
/* The log loss that learning may cost in all, beyond that of a constant which is known in hindsight. */
#define FIRST_LOSS_A_CLASS 50.0

static class_counts counts_since(const class_counters *c, period_span since) {
    return (class_counts){counter_since(&c->actual, since), counter_since(&c->predicted, since),
                          counter_since(&c->right, since)};
}

static double class_entropy(const quality *q, const tally *t, period_span since, double examples) {
    double entropy = 0;
    for (size_t k = 0; k < quality_classes(q); k++) {
        double actual = counter_since(&t->classes[k].actual, since);
        if (actual > 0)
            entropy += actual * log(examples / actual);
    }
    return ratio(entropy, examples);
}

figures figures_of(const quality *q, period_span since, bool weighted) {
    const tally *t = quality_tally(q, weighted);
    class_totals all = {0};
    for (size_t k = 0; k < quality_classes(q); k++)
        class_totals_add(&all, counts_since(&t->classes[k], since));
    double scored = counter_since(&t->scored, since);
    figures out = {.examples = all.examples,
                   .error = ratio(all.examples - all.right, all.examples),
                   .baseline = ratio(all.examples - all.commonest, all.examples),
                   .precision = ratio(all.precisions, all.present),
                   .recall = ratio(all.recalls, all.present),
                   .log_loss = ratio(counter_since(&t->loss, since), scored),
                   .baseline_log_loss = class_entropy(q, t, since, all.examples),
                   .mean_probability = (double)NAN,
                   .positive_share = (double)NAN};
    if (q->binary) {
        class_counts positive = counts_since(&t->classes[1], since);
        out.precision = precision_of(positive);
        out.recall = recall_of(positive);
        out.mean_probability = ratio(counter_since(&t->probability, since), scored);
        out.positive_share = ratio(positive.actual, all.examples);
    }
    return out;
}

double figures_auc(const quality *q, period_span since) {
    if (!quality_has_probabilities(q))
        return (double)NAN;
    const histograms *h = BUFFER_ITEMS(&q->scores, histograms);
    auc_sums sums = {0};
    for (size_t bin = 0; bin < SCORE_BINS; bin++)
        auc_add_bin(&sums, counter_since(&h->bins[0][bin], since), counter_since(&h->bins[1][bin], since));
    return auc_of(&sums);
}

/* The weighted figures, which are what the model was asked to be good at. */
typedef struct {
    figures recent;
    double examples; /* of equal weight, that tell as much (Kish's effective sample size) */
    double baseline;
    double baseline_log_loss;
} baseline_case;

static bool blame_error(const baseline_case *c, const char *verdict, model_alarm *why) {
    snprintf(why->message, sizeof why->message,
             "lately the model is %s than its baseline: %.1f%% wrong, where always naming the commonest "
             "class gets %.1f%%",
             verdict, 100 * c->recent.error, 100 * c->baseline);
    return true;
}

static bool blame_log_loss(const baseline_case *c, const char *verdict, model_alarm *why) {
    snprintf(why->message, sizeof why->message,
             "lately the model is %s than its baseline: its log loss is %.3f, where a constant gets %.3f",
             verdict, c->recent.log_loss, c->baseline_log_loss);
    return true;
}

/* A window that holds one long run of a label has a baseline that nothing could beat, so the lifetime's
 * stands in when it is worse. */
bool figures_below_baseline(const quality *q, bool has_threshold, model_alarm *why) {
    figures plain = figures_of(q, RECENT, false);
    figures lifetime = figures_of(q, LIFETIME, true);
    if (plain.examples < FEWEST_TO_JUDGE || lifetime.baseline == 0)
        return false;
    baseline_case c = {q->has_weights ? figures_of(q, RECENT, true) : plain};
    c.examples = ratio(c.recent.examples * c.recent.examples,
                       counter_since(&quality_tally(q, true)->squared_weights, RECENT));
    c.baseline = fmax(c.recent.baseline, lifetime.baseline);
    c.baseline_log_loss = fmax(c.recent.baseline_log_loss, lifetime.baseline_log_loss);

    double standard_error = sqrt((c.baseline * (1 - c.baseline) + 1 / c.examples) / c.examples);
    if (!has_threshold && c.recent.error > c.baseline + 3 * standard_error)
        return blame_error(&c, "worse", why);
    double young = FIRST_LOSS_A_CLASS * (double)quality_classes(q) / figures_of(q, LIFETIME, false).examples;
    if (c.recent.log_loss > 1.1 * c.baseline_log_loss + 10 / c.examples + young)
        return blame_log_loss(&c, "worse", why);

    double enough = fmin(FEWEST_TO_DISMISS, (double)q->window);
    if (plain.examples < enough || c.examples * c.recent.baseline < FEWEST_OTHERS)
        return false;
    if (quality_has_probabilities(q))
        return c.recent.log_loss > USEFUL_LOG_LOSS * c.baseline_log_loss &&
               blame_log_loss(&c, "no better", why);
    return c.recent.error > USEFUL_ERROR * c.baseline && blame_error(&c, "no better", why);
}
