/* How scores become an answer, for the daemon and for replicas. */
#pragma once

#include "proto/base/probability.h"
#include "proto/wire/pack.h"

/* How scores give probabilities. */
typedef enum {
    LINK_BINARY,       /* the one score is the log-odds of class 1 */
    LINK_AGAINST_REST, /* each is its class's log-odds, and those probabilities are scaled to add up to 1 */
    LINK_SOFTMAX,
} link_function;

static inline link_function link_for(bool binary, bool is_softmax) {
    return binary ? LINK_BINARY : is_softmax ? LINK_SOFTMAX : LINK_AGAINST_REST;
}

/* Writes a probability for each of one or more scores. */
void find_probabilities(const double *scores, size_t count, link_function link, double *probabilities);
double probability_among_many(const double *scores, size_t count, size_t index, link_function link);

static inline double class_probability(const double *scores, size_t count, size_t index, link_function link) {
    if (link == LINK_BINARY)
        return sigmoid(index == 1 ? scores[0] : -scores[0]);
    return probability_among_many(scores, count, index, link);
}

/* Both are probabilities, so only a model that gives those has either. With 0, each is not in force. */
typedef struct {
    double threshold;     /* a binary model names its positive class from here on */
    double abstain_below; /* no class is named while the likeliest has less than this */
} decision;

/* Adds those that are in force to a map, and takes them from one. */
void decision_pack(const decision *d, fields *map);
bool decision_read(decision *d, const object *map, fault *f);

/* The class with the best score, or SIZE_MAX if there are no scores. */
static inline size_t class_picked(const double *scores, size_t count, bool binary) {
    if (count == 0)
        return SIZE_MAX;
    size_t best = 0;
    double top = scores[0];
    for (size_t k = 1; k < count; k++) {
        best = scores[k] > top ? k : best;
        top = scores[k] > top ? scores[k] : top;
    }
    return binary ? scores[0] > 0 : best;
}

/* The same under any threshold. */
static inline size_t decision_class(const decision *d, const double *scores, size_t count, bool binary) {
    if (binary && count > 0 && d->threshold > 0)
        return sigmoid(scores[0]) >= d->threshold;
    return class_picked(scores, count, binary);
}

/* The probability of the likeliest class. There must be a score. */
static inline double confidence_of(const double *scores, size_t count, link_function link) {
    return class_probability(scores, count, class_picked(scores, count, link == LINK_BINARY), link);
}

static inline bool decision_abstains(const decision *d, const double *scores, size_t count,
                                     link_function link) {
    if (count == 0)
        return true;
    return d->abstain_below > 0 && confidence_of(scores, count, link) < d->abstain_below;
}
