/* How well a model has predicted each example before learning it.
 *
 * Every counter is kept for three periods: the current window of examples, the window before it, and all that
 * came earlier. "Recent" is the first two, and "lifetime" all three. */
#pragma once

#include "proto/scoring/verdict.h"
#include "proto/wire/pack.h"

enum { EARLIER, PREVIOUS, CURRENT, PERIODS };
enum { SCORE_BINS = 256 };

typedef struct {
    uint64_t in[PERIODS];
} counter;

typedef struct {
    counter actual;
    counter predicted;
    counter right;
} class_counters;

/* For learners that give probabilities. The product of the true classes' probabilities is
 * likelihood × 2^(−500 rescalings), which needs no logarithm until it is reported. */
typedef struct {
    counter scored;
    counter rescalings;
    counter bins[2][SCORE_BINS]; /* of the scores given to wrong classes, and to true ones */
} odds_counters;

/* Zero it, and call quality_start(). */
typedef struct {
    uint64_t window;
    uint64_t in_window;
    bool binary;
    buffer classes; /* of class_counters */
    buffer odds;    /* one odds_counters, or empty */
    double likelihoods[PERIODS];
} quality;

bool quality_start(quality *q, uint64_t window, bool binary, bool with_odds);
/* Growing can fail, and then changes nothing. */
bool quality_set_classes(quality *q, size_t count);
size_t quality_bytes(const quality *q);
void quality_fini(quality *q);

void quality_write(const quality *q, buffer *out);
bool quality_apply(quality *q, const object *stored, fault *f);

/* For quality_count(). */
void quality_count_odds(quality *q, const double *scores, size_t count, size_t actual);
void quality_roll(quality *q);

/* Counts one example, given the scores that were served for it, and says whether they were wrong. */
static inline bool quality_count(quality *q, const double *scores, size_t count, size_t actual) {
    class_counters *all = BUFFER_ITEMS(&q->classes, class_counters);
    size_t picked = class_picked(scores, count, q->binary);
    all[actual].actual.in[CURRENT]++;
    all[actual].right.in[CURRENT] += picked == actual;
    if (count > 0)
        all[picked].predicted.in[CURRENT]++;
    if (q->odds.size > 0)
        quality_count_odds(q, scores, count, actual);
    if (++q->in_window >= q->window)
        quality_roll(q);
    return picked != actual;
}
