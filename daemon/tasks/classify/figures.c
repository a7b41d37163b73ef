#include "daemon/tasks/classify/figures.h"

#include "proto/scoring/auc.h"

#include <math.h>
#include <stdio.h>

enum { FEWEST_TO_JUDGE = 100 };

static double ratio(double part, double whole) {
    return whole > 0 ? part / whole : (double)NAN;
}

/* Of the positive class, or else the means over the classes that came. */
static void add_precision_and_recall(const quality *q, const tally *t, period_span since, figures *out) {
    double precisions = 0;
    double recalls = 0;
    double present = 0;
    for (size_t k = 0; k < quality_classes(q); k++) {
        double right = counter_since(&t->classes[k].right, since);
        double actual = counter_since(&t->classes[k].actual, since);
        out->precision = ratio(right, counter_since(&t->classes[k].predicted, since));
        out->recall = ratio(right, actual);
        precisions += right > 0 ? out->precision : 0;
        recalls += right > 0 ? out->recall : 0;
        present += actual > 0;
    }
    if (q->binary) /* the positive class was the last */
        return;
    out->precision = ratio(precisions, present);
    out->recall = ratio(recalls, present);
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
    double examples = 0;
    double right = 0;
    double commonest = 0;
    for (size_t k = 0; k < quality_classes(q); k++) {
        examples += counter_since(&t->classes[k].actual, since);
        right += counter_since(&t->classes[k].right, since);
        commonest = fmax(commonest, counter_since(&t->classes[k].actual, since));
    }
    double scored = counter_since(&t->scored, since);
    figures out = {.examples = examples,
                   .error = ratio(examples - right, examples),
                   .baseline = ratio(examples - commonest, examples),
                   .log_loss = ratio(counter_since(&t->loss, since), scored),
                   .baseline_log_loss = class_entropy(q, t, since, examples),
                   .mean_probability = (double)NAN,
                   .positive_share = (double)NAN};
    add_precision_and_recall(q, t, since, &out);
    if (q->binary) {
        out.mean_probability = ratio(counter_since(&t->probability, since), scored);
        out.positive_share = ratio(counter_since(&t->classes[1].actual, since), examples);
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

void figure_pack(double figure, buffer *out) {
    if (isnan(figure))
        pack_nil(out);
    else
        pack_double(out, figure);
}

/* The figures are the weighted ones, which are what the model was asked to be good at. A window that holds
 * one long run of a label has a baseline that nothing could beat, so the lifetime's stands in when it is
 * worse. */
bool figures_below_baseline(const quality *q, sentence *why) {
    figures recent = figures_of(q, RECENT, true);
    figures lifetime = figures_of(q, LIFETIME, true);
    if (figures_of(q, RECENT, false).examples < FEWEST_TO_JUDGE || lifetime.baseline == 0)
        return false;
    /* Uneven weights tell as much as this many examples of equal weight (Kish's effective sample size). */
    double examples = ratio(recent.examples * recent.examples,
                            counter_since(&quality_tally(q, true)->squared_weights, RECENT));

    double baseline = fmax(recent.baseline, lifetime.baseline);
    double standard_error = sqrt((baseline * (1 - baseline) + 1 / examples) / examples);
    if (recent.error > baseline + 3 * standard_error) {
        snprintf(
            why->text, sizeof why->text,
            "lately the model is worse than its baseline: %.1f%% wrong, where always naming the commonest "
            "class gets %.1f%%",
            100 * recent.error, 100 * baseline);
        return true;
    }
    double constant = fmax(recent.baseline_log_loss, lifetime.baseline_log_loss);
    if (recent.log_loss > 1.1 * constant + 10 / examples) {
        snprintf(
            why->text, sizeof why->text,
            "lately the model is worse than its baseline: its log loss is %.3f, where a constant gets %.3f",
            recent.log_loss, constant);
        return true;
    }
    return false;
}
