/* Log-odds to probabilities. libm's exp and log differ between hosts in their last bit, so this uses
 * arithmetic alone. */
#pragma once

#include "proto/base/span.h"

#include <math.h>

/* Past this a probability stays at about 4e-18, which keeps denormals out of the learners. */
#define LARGEST_LOG_ODDS 40.0

/* The score of a class that its model holds back, below any that a learner gives. */
#define HELD_SCORE (-1e30)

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

/* e^a, where a counts as no further from 0 than LARGEST_LOG_ODDS. */
static inline double exponential(double a) {
    double e = decay(fabs(a) < LARGEST_LOG_ODDS ? fabs(a) : LARGEST_LOG_ODDS);
    return a > 0 ? 1 / e : e;
}

/* The natural logarithm of a positive, normal number: with x = 2^k m and m near 1, k ln 2 plus the series of
 * 2 atanh((m − 1) / (m + 1)). */
static inline double logarithm(double x) {
    const uint64_t root_half = 0x3FE6A09E667F3BCD;
    uint64_t bits = 0;
    memcpy(&bits, &x, sizeof bits);
    int64_t k = (int64_t)(bits - root_half) >> 52;
    bits -= (uint64_t)k << 52;
    double m = 0;
    memcpy(&m, &bits, sizeof m);
    double s = (m - 1) / (m + 1);
    double s2 = s * s;
    double s4 = s2 * s2;
    double low = (1 + s2 * (1. / 3)) + s4 * (1. / 5 + s2 * (1. / 7));
    double high = (1. / 9 + s2 * (1. / 11)) + s4 * (1. / 13 + s2 * (1. / 15) + s4 * (1. / 17));
    return (double)k * M_LN2 + 2 * s * (low + s4 * s4 * high);
}

static inline double sigmoid(double log_odds) {
    double size = fabs(log_odds);
    double e = decay(size < LARGEST_LOG_ODDS ? size : LARGEST_LOG_ODDS);
    return (log_odds > 0 ? 1 : e) / (1 + e);
}

/* It stays finite. */
static inline double log_odds_of(double probability) {
    double rest = 1 - probability;
    return logarithm(probability / (rest > 0x1p-60 ? rest : 0x1p-60));
}

/* A softmax does not care what is added to all of its scores. A predictor adds an offset that keeps the
 * highest of a row at about this, where a sigmoid is an exponential. A reader that knows only
 * LINK_AGAINST_REST then gets nearly the same probabilities. */
#define USUAL_TOP_SCORE (-16.0)

/* Moves such an offset, given the highest score of a row, as a mean over so many rows. */
static inline double softmax_offset(double offset, double top, double rows) {
    double shortfall = USUAL_TOP_SCORE - top;
    return offset +
           (fabs(shortfall) < LARGEST_LOG_ODDS ? shortfall : copysign(LARGEST_LOG_ODDS, shortfall)) / rows;
}

/* Whether `count` scores give the class any chance. They do not if it is new, or held back. */
static inline bool class_is_scored(const double *scores, size_t count, size_t index, bool binary) {
    if (binary)
        return count > 0;
    return index < count && scores[index] != HELD_SCORE;
}
