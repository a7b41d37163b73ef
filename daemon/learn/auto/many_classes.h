/* Learning an example of many classes. Three members take the steps of class_blocks.h, and what serves is
 *
 *     (1 − π) (a · annealed + b · margin) + π · stretch · steady + offset
 *
 * The mix (a, b) takes an online Newton step on the log loss of the softmax (Hazan, Agarwal and Kale, 2007).
 * The share π is 0 unless the stream drifts. It comes from the contest, in which the steady member goes by
 * its old weights. To keep those for every class would take a quarter more memory, so each period watches the
 * block of its first example, and the contest is over the examples and the classes of that block.
 *
 * The offset changes no ranking. proto/base/probability.h says what it is for. */
#pragma once

#include "daemon/learn/auto/class_blocks.h"
#include "daemon/learn/auto/contest.h"
#include "daemon/learn/auto/delay.h"
#include "proto/scoring/decision.h"

static const contest_rules many_class_contest = {MANY_CLASS_RIVALS, .memory = 50, .stretch_rate = 0.25,
                                                 .handicaps = {[STEADY_RIVAL] = 3}};

#define OFFSET_MEMORY 256.0
#define MIX_MEMORY 4000.0 /* examples. Before that it is half of them. */
#define LONGEST_MIX_SLOPE 8.0
#define FIRST_CURVATURE 10.0
#define RIDGE_SHARE 0.003 /* of the trace, since the two scores are nearly collinear */
#define LEAST_MIX 0.02
#define MOST_MIX 8.0

/* The classes of a block that are served. */
INLINE truths serving_classes(const class_work *w, size_t block) {
    const buffer *held = &w->predictor->held;
    uint64_t flags = 0;
    if (held->size >= (block + 1) * LANES)
        memcpy(&flags, held->data + block * LANES, LANES);
    else
        for (size_t k = block * LANES; k < held->size; k++)
            flags |= (uint64_t)predictor_holds_back(w->predictor, k) << k % LANES * 8;
    truths serves = w->blocks[block].takes_part;
    for (size_t j = 0; flags != 0; j++, flags >>= 8)
        serves[j] = flags & 1 ? 0 : serves[j];
    return serves;
}

INLINE lanes settled_scores(const auto_sums *s, const block_work *b) {
    return (float)s->mix[ANNEALED] * b->scores[ANNEALED] + (float)s->mix[MARGIN] * b->scores[MARGIN];
}

/* Writes what is served to the first so many classes, and returns the highest score. */
INLINE double serve_classes(const class_work *w, size_t classes, double *served) {
    double factors[MOST_MEMBERS];
    auto_factors(w->predictor, factors);
    float offset = (float)auto_state_of(w->predictor)->sums.offset;
    lanes tops = all_lanes(NO_SCORE);
    for (size_t block = 0; block < w->block_count; block++) {
        const block_work *b = &w->blocks[block];
        lanes mixed =
            (float)factors[ANNEALED] * b->scores[ANNEALED] + (float)factors[MARGIN] * b->scores[MARGIN];
        if (w->scores_steady)
            mixed += (float)factors[STEADY] * b->scores[STEADY];
        mixed += offset;
        truths serves = serving_classes(w, block);
        tops = greater(tops, where(serves, mixed, tops));
        size_t first = block * LANES;
        if (true_lanes(~serves) == 0) {
            DOUBLES_AT(served, first) = as_doubles(low_half(mixed));
            DOUBLES_AT(served, first + HALF) = as_doubles(high_half(mixed));
            continue;
        }
        for (size_t j = 0; j < size_min(LANES, classes - first); j++)
            served[first + j] = serves[j] ? (double)mixed[j] : HELD_SCORE;
    }
    return (double)greatest_of(tops);
}

/* The slope of the log likelihood in a member's weight is its score for the example's class, less its mean
 * score by the mix's probabilities. */
INLINE void find_mix_slopes(const class_work *w, size_t own_class, double slopes[2]) {
    const auto_sums *s = &auto_state_of(w->predictor)->sums;
    lanes tops = all_lanes(NO_SCORE);
    for (size_t block = 0; block < w->block_count; block++)
        tops = greater(tops, where(serving_classes(w, block), settled_scores(s, &w->blocks[block]), tops));
    float top = greatest_of(tops);
    lanes sums[HALF] = {0};
    for (size_t block = 0; block < w->block_count; block++) {
        const block_work *b = &w->blocks[block];
        lanes odds = only_where(serving_classes(w, block), exponentials(settled_scores(s, b) - top));
        sums[ANNEALED] += odds * b->scores[ANNEALED];
        sums[MARGIN] += odds * b->scores[MARGIN];
        sums[2] += odds;
    }
    half_lanes totals = sums_of(sums);
    for (size_t k = 0; k < 2; k++)
        slopes[k] =
            (double)(w->blocks[own_class / LANES].scores[k][own_class % LANES] - totals[k] / totals[2]);
}

/* The curvature is a fading sum of the slopes' products. */
INLINE void learn_mix(const class_work *w, size_t own_class, double stands_for, double importance) {
    auto_sums *s = &auto_state_of(w->predictor)->sums;
    double g[2];
    find_mix_slopes(w, own_class, g);
    double length = fabs(s->mix[0] * g[0]) + fabs(s->mix[1] * g[1]);
    if (!(length < (double)INFINITY))
        return;
    for (size_t k = 0; length > LONGEST_MIX_SLOPE && k < 2; k++)
        g[k] *= LONGEST_MIX_SLOPE / length;
    double kept = 1 - stands_for / at_most(MIX_MEMORY, s->t / 2 + 10);
    double *h = s->curvature;
    h[0] = faded(h[0], kept) + importance * g[0] * g[0];
    h[1] = faded(h[1], kept) + importance * g[1] * g[1];
    h[2] = faded(h[2], kept) + importance * g[0] * g[1];
    double ridge = FIRST_CURVATURE + RIDGE_SHARE * (h[0] + h[1]);
    double rate = importance / ((h[0] + ridge) * (h[1] + ridge) - h[2] * h[2]);
    s->mix[0] = clamp(s->mix[0] + rate * ((h[1] + ridge) * g[0] - h[2] * g[1]), LEAST_MIX, MOST_MIX);
    s->mix[1] = clamp(s->mix[1] + rate * ((h[0] + ridge) * g[1] - h[2] * g[0]), LEAST_MIX, MOST_MIX);
}

INLINE void copy_old_steady(void *cells, const void *watched, uint32_t position) {
    LANES_AT(((shared_cell *)cells)[position].old_weights, 0) =
        LANES_AT(((const steady_cell *)watched)[position].steady, 0);
}

INLINE lanes score_by_old_steady(const auto_sums *s, const standardised *x) {
    const shared_cell *cells = (const shared_cell *)(void *)x->cells;
    lanes sum = {0};
    for (size_t i = 0; i < x->given; i++)
        sum += LANES_AT(cells[x->positions[i]].old_weights, 0) * x->values[i];
    return sum + lanes_of_doubles(s->old_biases);
}

INLINE void judge_rivals(const class_work *w, size_t own_class, double importance) {
    auto_sums *s = &auto_state_of(w->predictor)->sums;
    const block_work *b = &w->blocks[own_class / LANES];
    truths serves = serving_classes(w, own_class / LANES);
    float stretch = (float)s->contest.stretches[STEADY_RIVAL];
    const lanes rivals[] = {
        [SETTLED_RIVAL] = settled_scores(s, b), [STEADY_RIVAL] = stretch * score_by_old_steady(s, &w->x)};
    contest_round round = {0};
    for (size_t k = 0; k < MANY_CLASS_RIVALS; k++) {
        float top = greatest_of(where(serves, rivals[k], all_lanes(NO_SCORE)));
        lanes odds = only_where(serves, exponentials(rivals[k] - top));
        lanes misses =
            only_where(LANE_NUMBERS == (int32_t)(own_class % LANES), all_lanes(1)) - odds / sum_of(odds);
        round.losses[k] = sum_of(misses * misses) / 2;
        round.errors[k] = (float)(rivals[k][own_class % LANES] < top);
        float pull = sum_of(misses * rivals[k]) * (float)at_least(SLOW_STRETCH / (double)stretch, 1);
        if (k == STEADY_RIVAL)
            round.pulls[k] = within(all_lanes(pull), -WIDEST_MARGIN, WIDEST_MARGIN)[0];
    }
    contest_judge(&s->contest, &many_class_contest, &round, importance);
}

INLINE class_work begin_class_work(predictor *p, const training *t, const row *positions, const occasion *now,
                                   served_scores *served) {
    size_t patchy = now ? auto_state_of(p)->patchy.count : 0;
    standardised x = begin_row(p, t, positions, patchy, served);
    for (size_t i = 0; i < x.given; i += LANES) {
        eight_cells cells = cells_from(&x, i);
        standardise_eight(p, &x, i, &cells, now, delay_period_age(&auto_state_of(p)->sums));
    }
    if (now != NULL)
        note_seen(&x, now);
    if (patchy > 0)
        add_absent_features(p, &x);
    class_work w = {p, t->pace, x, .scores_steady = auto_state_of(p)->sums.contest.shares[STEADY_RIVAL] > 0};
    row ahead = now ? row_ahead(t, 1) : (row){0};
    fetch_cells(x.cells, &ahead, 0, ahead.count);
    score_blocks(&w, t->outputs, &ahead);
    return w;
}

/* Teaches the class of the example at hand that a row is its own, or is not. No other score changes. */
INLINE void teach_row(class_work *w, const training *t, const row *positions, bool is_own, double weight) {
    size_t block = t->classes[0] / LANES;
    block_work *b = &w->blocks[block];
    truths is_taught = LANE_NUMBERS == (int32_t)(t->classes[0] % LANES);
    b->is_own = is_own ? is_taught : (truths){0};
    find_softmax_slopes(w, ANNEALED, NULL, w->block_count, 1);
    find_margin_slopes(b);
    b->slopes[STEADY] = (lanes){0};
    if (w->scores_steady)
        find_softmax_slopes(w, STEADY, NULL, w->block_count, 1);
    unsigned has_slope = 0;
    for (size_t k = 0; k < MANY_CLASS_MEMBERS; k++) {
        b->slopes[k] = only_where(is_taught, b->slopes[k]);
        has_slope |= true_lanes(is_worth_a_step(b, k));
    }
    step_terms terms = step_terms_for(&many_class_members, &auto_state_of(w->predictor)->sums, weight);
    if (has_slope != 0)
        step_block(w, block, &terms);
    note_written(w->predictor, positions, &w->x);
}

/* The example has one class, which is served, and so can judge the members. */
INLINE void learn_what_serves(const class_work *w, const training *t, const double *served, double top) {
    auto_sums *s = &auto_state_of(w->predictor)->sums;
    size_t own_class = t->classes[0];
    double importance = t->weight * s->t / s->total_weight;
    s->offset = softmax_offset(s->offset, top, at_most(s->t, OFFSET_MEMORY));
    if (t->is_catching_up)
        return;
    if (own_class / LANES == (size_t)s->watched_block)
        judge_rivals(w, own_class, importance);
    double stands_for = judging_weight(s, served[own_class] >= top);
    if (stands_for > 0)
        learn_mix(w, own_class, stands_for, stands_for * importance);
}

INLINE void learn_many_classes(predictor *p, const training *t, double *served) {
    auto_sums *s = &auto_state_of(p)->sums;
    served_scores early = {t, served};
    if (t->spares_others) {
        class_work w = begin_class_work(p, t, t->positions, NULL, &early);
        if (!early.are_written)
            serve_classes(&w, t->outputs, served);
        teach_row(&w, t, t->positions, true, t->weight);
        return;
    }

    size_t first_class = t->class_count > 0 ? t->classes[0] : 0;
    size_t first_block = first_class / LANES;
    class_block *home = block_at(p, first_block);
    if (delay_count_example(p, t)) {
        s->watched_block = (double)first_block;
        memcpy(s->old_biases, home->biases[STEADY], sizeof s->old_biases);
    }
    double class_examples = home->examples[first_class % LANES] += 1;
    occasion now =
        occasion_of(s->t, THINNEST_SAMPLE, large_run_step(s->t / (double)t->outputs / class_examples));
    class_work w = begin_class_work(p, t, t->positions, &now, &early);
    each_new_to_period(&w.x, copy_old_steady, steady_cells(p, (size_t)s->watched_block));
    for (size_t i = 0; i < w.x.given; i++) /* here a feature's own energy only counts its examples */
        ((shared_cell *)(void *)w.x.cells)[w.x.positions[i]].moments.energy += 1;
    double top = early.are_written ? served[class_picked(served, t->outputs, false)]
                                   : serve_classes(&w, t->outputs, served);
    if (t->class_count == 1 && !predictor_holds_back(p, first_class))
        learn_what_serves(&w, t, served, top);

    for (size_t n = 0; n < t->class_count; n++)
        w.blocks[t->classes[n] / LANES].is_own |= LANE_NUMBERS == (int32_t)(t->classes[n] % LANES);
    find_slopes(&w, 1 / (float)size_max(t->class_count, 1));
    step_terms terms = step_terms_for(&many_class_members, s, t->weight);
    for (size_t n = 0; n < w.written_count; n++)
        step_block(&w, w.written[n], &terms);
    note_written(p, t->positions, &w.x);
}

INLINE void teach_class(predictor *p, const training *t, const row *positions, bool is_own, double weight) {
    class_work w = begin_class_work(p, t, positions, NULL, NULL);
    teach_row(&w, t, positions, is_own, weight);
}
