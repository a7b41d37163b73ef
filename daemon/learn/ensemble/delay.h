/* The scores by which the members are judged. The rules are those of ../auto/delay.h. */
#pragma once

#include "daemon/learn/ensemble/state.h"

typedef struct {
    float t;
    float scores[MEMBERS];
} memo;

INLINE void delay_write_memo(ensemble e, const row *x, memo *out) {
    double scores[MEMBERS];
    memcpy(scores, e.state->biases, sizeof scores);
    for (size_t i = 0; i < x->count; i++)
        EACH_LANES (k)
            LANES_AT(scores, k) += LANES_AT(feature_at(e, x, i)->weights, k) * row_value(x, i);
    out->t = narrowed(e.state->t);
    for (size_t k = 0; k < MEMBERS; k++)
        out->scores[k] = narrowed(scores[k]);
}

INLINE void delay_end_period(state *s) {
    s->period_end = s->t;
}

INLINE void start_period(state *s, double label_delay) {
    s->period_start = s->t;
    s->period_end = s->t + clamp(s->t / 8, 0, label_delay) - 1;
    memcpy(s->old_biases, s->biases, sizeof s->biases);
}

/* The scores by the present weights and by the old ones, in the one pass that also copies them. */
INLINE void score_now_and_then(ensemble e, const row *x, double *present, double *old) {
    const state *s = e.state;
    uint32_t now = short_count(s);
    uint32_t period_age = (uint32_t)clamp(s->t - s->period_start, 0, UINT32_MAX);
    double present_sums[MEMBERS] = {0};
    double old_sums[MEMBERS] = {0};
    for (size_t i = 0; i < x->count; i++) {
        feature *f = feature_at(e, x, i);
        double value = row_value(x, i);
        /* In a sparse row nothing foretells which features are new to the period, so a mask stands in for the
         * branch. */
        int_lanes is_stale = now - ((word_lanes){0} + f->moments.last_seen) > period_age;
        bool may_be_stale = x->indices != NULL || now - f->moments.last_seen > period_age;
        EACH_LANES (k) {
            lanes weights = LANES_AT(f->weights, k);
            float_lanes old_weights = FLOATS_AT(f->old_weights, k);
            if (may_be_stale) {
                int_lanes copy = (int_lanes)CONVERTED(weights, float_lanes);
                old_weights = (float_lanes)((is_stale & copy) | (~is_stale & (int_lanes)old_weights));
                FLOATS_AT(f->old_weights, k) = old_weights;
            }
            LANES_AT(present_sums, k) += weights * value;
            LANES_AT(old_sums, k) += WIDENED(old_weights) * value;
        }
    }
    EACH_LANES (k) {
        LANES_AT(present, k) = LANES_AT(present_sums, k) + LANES_AT(s->biases, k);
        /* A weight too large for a float32 becomes infinite, and the score may then be no number. */
        lanes then = LANES_AT(old_sums, k) + LANES_AT(s->old_biases, k);
        LANES_AT(old, k) = WHERE(then == then, then, 0); // NOLINT(misc-redundant-expression): false for NaN
    }
}

/* Gives the members' present scores, and those by which they are judged. Call it for every example, once t
 * counts it and before any weight moves. */
INLINE void delay_scores(const column *c, const row *x, double label_delay, double *present, double *judged) {
    ensemble e = ensemble_of(c);
    state *s = e.state;
    const memo *then = c->example->memo;
    if (s->t > s->period_end)
        start_period(s, label_delay);
    score_now_and_then(e, x, present, judged);
    if (then == NULL)
        return;
    if ((double)then->t < (s->t - 1) / 2)
        s->memos_from = s->t + clamp(s->t, 1, label_delay + 1);
    if (s->t < s->memos_from)
        return;
    for (size_t k = 0; k < MEMBERS; k++)
        judged[k] = (double)then->scores[k];
}
