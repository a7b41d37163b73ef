/* What a file's predictions and their scores add up to, in bounded memory. Log loss and AUC mean what they do
 * in `stats`. */
#include "clients/cli/eval/class_sums.h"

#include "proto/base/probability.h"

#include <float.h>
#include <stdlib.h>

bool confusion_add(confusion *c, size_t actual, size_t predicted) {
    size_t pair[] = {actual, predicted};
    size_t *count = dict_ensure(&c->pairs, (span){(const char *)pair, sizeof pair}, sizeof *count);
    if (count == NULL)
        return false;
    *count += 1;
    c->rows += 1;
    c->right += predicted == actual;
    c->abstained += predicted == ABSTAINED;
    return true;
}

double confusion_count(const confusion *c, size_t actual, size_t predicted) {
    size_t pair[] = {actual, predicted};
    const size_t *count = dict_find(&c->pairs, (span){(const char *)pair, sizeof pair});
    return count ? (double)*count : 0;
}

class_counts confusion_of_class(const confusion *c, size_t place) {
    class_counts counts = {.right = confusion_count(c, place, place)};
    DICT_EACH (size_t, count, &c->pairs) {
        size_t pair[2];
        memcpy(pair, dict_key(count).data, sizeof pair);
        counts.actual += pair[0] == place ? (double)*count : 0;
        counts.predicted += pair[1] == place ? (double)*count : 0;
    }
    return counts;
}

enum { BIN_BITS = 20, BINS = 1 << BIN_BITS };

/* A score may have any scale, so its bin is the leading bits of its float32, arranged to rise with it. Scores
 * that agree to three digits may share one. */
static size_t bin_of(double score) {
    float size = (float)fmin(fabs(score), (double)FLT_MAX);
    uint32_t bits = 0;
    memcpy(&bits, &size, sizeof bits);
    size_t steps = bits >> (32 - BIN_BITS);
    return score < 0 ? BINS / 2 - 1 - steps : BINS / 2 + steps;
}

/* A threshold is compared with the very number that the daemon gives, so that is the one to rank by. */
static bool rank_row(ranking *r, const percept_value *reply, size_t i, bool positive) {
    r->of_probabilities = percept_get(reply, "probabilities") != NULL;
    const percept_value *values = percept_get(reply, r->of_probabilities ? "probabilities" : "scores");
    return ranking_add(r, percept_number(percept_at(values, i)), positive);
}

bool score_sums_add(score_sums *s, const percept_value *reply, size_t i, size_t actual, double weight) {
    const percept_value *given = percept_at(percept_get(reply, "scores"), i);
    bool binary = percept_get(reply, "classes") == NULL;
    size_t count = binary ? 1 : percept_count(given);
    if (s->bins == NULL)
        s->bins = calloc(BINS, sizeof *s->bins);
    double *scores = buffer_renew(&s->scores, count * sizeof *scores);
    if (s->bins == NULL || scores == NULL)
        return false;
    for (size_t k = 0; k < count; k++)
        scores[k] = percept_number(binary ? given : percept_at(given, k));
    if (!class_is_scored(scores, count, actual, binary))
        return true;

    if (binary && !rank_row(&s->ranking, reply, i, actual == POSITIVE_PLACE))
        return false;
    s->ranked += 1;
    const percept_value *probabilities = percept_at(percept_get(reply, "probabilities"), i);
    for (size_t k = 0; k < count; k++) {
        double ranked_by =
            probabilities && !binary ? log_odds_of(percept_number(percept_at(probabilities, k))) : scores[k];
        s->bins[bin_of(ranked_by)][binary ? actual == POSITIVE_PLACE : k == actual]++;
    }
    if (probabilities == NULL)
        return true;
    double loss = -log(binary ? sigmoid(actual == POSITIVE_PLACE ? scores[0] : -scores[0])
                              : percept_number(percept_at(probabilities, actual)));
    s->examples += 1;
    s->loss += loss;
    s->weight += weight;
    s->weighted_loss += weight * loss;
    return true;
}

void score_sums_fini(score_sums *s) {
    buffer_fini(&s->ranking.groups);
    free(s->bins);
    buffer_fini(&s->scores);
}

double score_sums_log_loss(const score_sums *s, bool weighted) {
    return weighted ? ratio(s->weighted_loss, s->weight) : ratio(s->loss, s->examples);
}

double score_sums_auc(const score_sums *s) {
    auc_sums sums = {0};
    for (size_t bin = 0; s->bins != NULL && bin < BINS; bin++)
        auc_add_bin(&sums, (double)s->bins[bin][0], (double)s->bins[bin][1]);
    return auc_of(&sums);
}
