#include "proto/scoring/decision.h"

#include "proto/base/cpu.h"
#include "proto/examples/classes.h"
#include "proto/examples/common_settings.h"

INLINE void apply_link(const double *scores, size_t count, link_function link, double *restrict out) {
    if (link == LINK_SOFTMAX) {
        double top = scores[class_picked(scores, count, false)];
        for (size_t k = 0; k < count; k++)
            out[k] = decay(top - scores[k] < LARGEST_LOG_ODDS ? top - scores[k] : LARGEST_LOG_ODDS);
    } else {
        for (size_t k = 0; k < count; k++)
            out[k] = sigmoid(scores[k]);
    }
    double total = 0;
    for (size_t k = 0; k < count; k++)
        total += out[k];
    for (size_t k = 0; link != LINK_BINARY && k < count; k++)
        out[k] /= total;
}

FOR_AVX2 static void apply_link_with_avx2(const double *scores, size_t count, link_function link,
                                          double *out) {
    apply_link(scores, count, link, out);
}

FOR_AVX512 static void apply_link_with_avx512(const double *scores, size_t count, link_function link,
                                              double *out) {
    apply_link(scores, count, link, out);
}

void find_probabilities(const double *scores, size_t count, link_function link, double *probabilities) {
    if (cpu_has_avx512())
        apply_link_with_avx512(scores, count, link, probabilities);
    else if (cpu_has_avx2())
        apply_link_with_avx2(scores, count, link, probabilities);
    else
        apply_link(scores, count, link, probabilities);
}

double probability_among_many(const double *scores, size_t count, size_t index, link_function link) {
    double probabilities[MAX_CLASSES];
    find_probabilities(scores, count, link, probabilities);
    return probabilities[index];
}

void decision_pack(const decision *d, fields *map) {
    if (d->threshold > 0)
        setting_pack(&setting_threshold, d->threshold, map);
    if (d->abstain_below > 0)
        setting_pack(&setting_abstain_below, d->abstain_below, map);
}

bool decision_read(decision *d, const object *map, fault *f) {
    return setting_read(&setting_threshold, map, &d->threshold, f) &&
           setting_read(&setting_abstain_below, map, &d->abstain_below, f);
}
