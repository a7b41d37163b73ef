/* The scores by which auto judges its members.
 *
 * In use, a prediction is made before the labels of the examples around it are known. A member that is judged
 * by its present weights has seen those labels, and where they come in runs it wins by repeating the last. So
 * the members are judged by one of two kinds of score:
 *
 * - The memo of a keyed prediction, which holds their scores at the time.
 * - Their old weights. The stream is cut into periods of `label_delay` examples, or of an eighth of all
 *   so far if that is less, and the old weights are those from the start of the period. A feature copies
 *   its own when it is first seen in a period, so starting one costs nothing. A centred one may
 *   by then have learned from the few rows that lacked it.
 *
 * A memo from the first half of the model's life says little about the members as they are now. With a long
 * wait for negatives, it is from when the model had seen positives alone. After one such, all memos are
 * passed over for a period, since to judge quick labels one way and slow ones another would itself reward
 * repeating. */
#pragma once

#include "daemon/learn/auto/state.h"

/* Counts an example, and says whether it begins a period. */
static inline bool delay_count_example(const predictor *p, const training *t) {
    auto_sums *s = &auto_state_of(p)->sums;
    s->t += 1;
    s->nonzeros += (double)t->positions->count + 1;
    s->total_weight += t->weight;
    if (s->t <= s->period_end)
        return false;
    s->period_start = s->t;
    s->period_end = s->t + clamp(s->t / 8, 0, p->parameters[LABEL_DELAY]) - 1;
    return true;
}

/* A feature that was last seen more examples ago than this is new to the period. */
static inline uint32_t delay_period_age(const auto_sums *s) {
    return short_count(s->t - s->period_start);
}

static inline bool delay_trusts_memo(const predictor *p, const auto_memo *then) {
    auto_sums *s = &auto_state_of(p)->sums;
    if ((double)then->t < (s->t - 1) / 2)
        s->memos_from = s->t + clamp(s->t, 1, p->parameters[LABEL_DELAY] + 1);
    return s->t >= s->memos_from;
}
