/* How scores become an answer, for the daemon and for replicas. */
#pragma once

#include "proto/base/probability.h"
#include "proto/wire/pack.h"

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
static inline double confidence_of(const double *scores, size_t count, bool binary) {
    return class_probability(scores, count, class_picked(scores, count, binary), binary);
}

static inline bool decision_abstains(const decision *d, const double *scores, size_t count, bool binary) {
    if (count == 0)
        return true;
    return d->abstain_below > 0 && confidence_of(scores, count, binary) < d->abstain_below;
}
