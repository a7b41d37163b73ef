/* How well a model has predicted each example before learning it. figures.h turns these sums into rates.
 *
 * Every sum is kept for three periods: the current window of examples, the window before it, and all that
 * came earlier. "Recent" is the first two, and "lifetime" all three. */
#pragma once

#include "proto/tasks/classify/verdict.h"

enum { EARLIER, PREVIOUS, CURRENT, PERIODS };
enum { SCORE_BINS = 256 };

#define BINNED_LOG_ODDS 10.0

typedef struct {
    double in[PERIODS];
} counter;

typedef struct {
    counter actual;
    counter predicted;
    counter right;
} class_counters;

/* The sums over examples that each count as 1, or each as its weight. */
typedef struct {
    counter squared_weights;
    counter scored; /* the examples whose class had a probability */
    counter loss;
    counter probability; /* of the positive class of a binary model */
    class_counters classes[];
} tally;

/* Of the scores given to wrong classes, and to true ones. */
typedef struct {
    counter bins[2][SCORE_BINS];
} histograms;

/* Zero it, and call quality_start(). */
typedef struct {
    uint64_t window;
    uint64_t in_window;
    bool binary;
    bool has_weights; /* until a weight is not 1, the plain tally stands in for the weighted one */
    buffer plain;     /* one tally */
    buffer weighted;  /* one tally */
    buffer scores;    /* one histograms if the learner gives probabilities, or else empty */
} quality;

/* What a model answered, and what was right. */
typedef struct {
    const double *scores;
    size_t score_count;
    size_t actual;
    double weight;
    link_function link;
    size_t picked; /* under any threshold, or SIZE_MAX if there was no class */
} answered;

bool quality_start(quality *q, uint64_t window, bool binary, bool with_probabilities);
/* Growing can fail, and then changes nothing. */
bool quality_set_classes(quality *q, size_t count);
/* Gives each class's counts to its destination, as class_edit has them. `room` holds `count` of them. */
void quality_move_classes(quality *q, const uint32_t *destinations, size_t count, bool binary,
                          class_counters *room);
size_t quality_bytes(const quality *q);
void quality_fini(quality *q);

void quality_write(const quality *q, buffer *out);
bool quality_apply(quality *q, const object *stored, fault *f);

/* For quality_count(). */
void quality_count_weighted(quality *q, const answered *o);
void quality_count_probability(quality *q, const answered *o);
void quality_roll(quality *q);

static inline size_t score_bin(double score) {
    double place = (score + BINNED_LOG_ODDS) * (SCORE_BINS / (2 * BINNED_LOG_ODDS));
    return place >= SCORE_BINS ? SCORE_BINS - 1 : place > 0 ? (size_t)place : 0;
}

static inline tally *quality_tally(const quality *q, bool weighted) {
    return (tally *)(void *)(weighted && q->has_weights ? q->weighted.data : q->plain.data);
}

static inline size_t quality_classes(const quality *q) {
    return (q->plain.size - sizeof(tally)) / sizeof(class_counters);
}

static inline bool quality_has_probabilities(const quality *q) {
    return q->scores.size > 0;
}

static inline double counter_since(const counter *c, size_t first_period) {
    double sum = 0;
    for (size_t period = first_period; period < PERIODS; period++)
        sum += c->in[period];
    return sum;
}

static inline void tally_count(tally *t, size_t actual, size_t picked, double weight) {
    t->squared_weights.in[CURRENT] += weight * weight;
    t->classes[actual].actual.in[CURRENT] += weight;
    t->classes[actual].right.in[CURRENT] += weight * (picked == actual);
    if (picked != SIZE_MAX)
        t->classes[picked].predicted.in[CURRENT] += weight;
}

/* Counts one example, and says whether it ended a window. */
static inline bool quality_count(quality *q, const answered *o) {
    if (q->has_weights || o->weight != 1)
        quality_count_weighted(q, o);
    tally_count(quality_tally(q, false), o->actual, o->picked, 1);
    if (quality_has_probabilities(q))
        quality_count_probability(q, o);
    if (++q->in_window < q->window)
        return false;
    quality_roll(q);
    return true;
}
