/* Log-odds to probabilities. libm's exp differs between hosts in its last bit, so this uses arithmetic alone.
 */
#pragma once

#include "proto/base/span.h"

#include <math.h>

/* Past this a probability stays at about 4e-18, which keeps denormals out of the learners. */
#define LARGEST_LOG_ODDS 40.0

/* e^-a for a from 0 to LARGEST_LOG_ODDS, as 2^-k e^r with |r| ≤ ln(2)/2. It has no branch, so loops over it
 * vectorise. */
static inline double decay(double a) {
    const double rounder = 0x1.8p52; /* adding it leaves the nearest integer in the low bits */
    double shifted = a * M_LOG2E + rounder;
    double k = shifted - rounder;
    double r = (k * 0x1.62e42fee00000p-1 - a) + k * 0x1.a39ef35793c76p-33; /* ln 2, in two parts */
    double r2 = r * r;
    double r4 = r2 * r2;
    double low = (1 + r) + r2 * (1. / 2 + r * (1. / 6));
    double middle = (1. / 24 + r * (1. / 120)) + r2 * (1. / 720 + r * (1. / 5040));
    double high = (1. / 40320 + r * (1. / 362880)) + r2 * (1. / 3628800 + r * (1. / 39916800));
    uint64_t bits = 0;
    memcpy(&bits, &shifted, sizeof bits);
    bits = (1023 - bits) << 52;
    double power = 0;
    memcpy(&power, &bits, sizeof power);
    return power * (low + r4 * (middle + r4 * (high + r4 * (1. / 479001600))));
}

static inline double sigmoid(double log_odds) {
    double size = fabs(log_odds);
    double e = decay(size < LARGEST_LOG_ODDS ? size : LARGEST_LOG_ODDS);
    return (log_odds > 0 ? 1 : e) / (1 + e);
}

/* With a score for each class, a class's probability is its own sigmoid over this. */
static inline double sigmoid_sum(const double *scores, size_t count) {
    double sum = 0;
    for (size_t k = 0; k < count; k++)
        sum += sigmoid(scores[k]);
    return sum;
}
