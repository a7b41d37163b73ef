/* Reads a classifier's quality in format 1. */
#include "daemon/migrations/records/formats.h"

#include "daemon/tasks/classify/classify.h"
#include "daemon/tasks/sums.h"

/* Format 1 kept the product of the true classes' probabilities, as a likelihood times 2^(−500 rescalings). */
typedef struct {
    counter scored;
    counter rescalings;
    histograms scores;
} old_odds;

/* Format 1 did not add up the probabilities, but the histograms give their sum closely. */
static double probability_in_bins(const histograms *h, int period) {
    double sum = 0;
    for (size_t bin = 0; bin < SCORE_BINS; bin++) {
        double middle = ((double)bin + 0.5) * (2 * BINNED_LOG_ODDS / SCORE_BINS) - BINNED_LOG_ODDS;
        sum += sigmoid(middle) * (h->bins[0][bin].in[period] + h->bins[1][bin].in[period]);
    }
    return sum;
}

static bool read_odds(quality *q, const object *counters, const object *likelihoods, fault *f) {
    old_odds odds;
    if (!sums_read(counters, "quality", 0, &odds, sizeof odds, f))
        return false;
    tally *t = quality_tally(q, false);
    t->scored = odds.scored;
    *BUFFER_ITEMS(&q->scores, histograms) = odds.scores;
    for (int period = 0; period < PERIODS; period++) {
        double likelihood = 1;
        if (!read_number(&likelihoods[period], "a likelihood", 0x1p-500, 1, &likelihood, f))
            return false;
        t->loss.in[period] = odds.rescalings.in[period] * 500 * M_LN2 - logarithm(likelihood);
        t->probability.in[period] = q->binary ? probability_in_bins(&odds.scores, period) : 0;
    }
    return true;
}

bool upgrade_quality(estimator *e, const object *stored, fault *f) {
    if (e->task->objective != OBJECTIVE_CLASSES)
        return refuse(f, "format is missing");
    quality *q = &classifier_of(e)->quality;
    const object *parts = NULL;
    tally *t = quality_tally(q, false);
    if (!read_tuple(stored, "quality", 3 + PERIODS, &parts, f) ||
        !read_uint(&parts[0], "the place in the window", 0, q->window, &q->in_window, f))
        return false;
    if (!sums_read(&parts[1], "quality", 0, t->classes, quality_classes(q) * sizeof(class_counters), f))
        return false;
    t->squared_weights = (counter){0};
    for (size_t k = 0; k < quality_classes(q); k++)
        for (int period = 0; period < PERIODS; period++)
            t->squared_weights.in[period] += t->classes[k].actual.in[period];
    return !quality_has_probabilities(q) || read_odds(q, &parts[2], &parts[3], f);
}
