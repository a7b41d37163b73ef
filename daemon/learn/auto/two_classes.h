/* Learning an example of two classes. Four members take the step of members.h, and each lane is a feature.
 * What serves is the sum of their scores, each times its share and its stretch in the contest. */
#pragma once

#include "daemon/learn/auto/contest.h"
#include "daemon/learn/auto/delay.h"
#include "daemon/learn/auto/standardise.h"

static const contest_rules two_class_contest = {MOST_MEMBERS, .memory = 150, .stretch_rate = 0.5,
                                                .handicaps = {[RESTLESS] = 5}};

/* Rows ahead, whose cells are fetched. */
enum { PREFETCH_ROWS = 2 };

/* What the step keeps for eight features. */
typedef struct {
    lanes weights[MOST_MEMBERS];
    lanes directions[MOST_MEMBERS];
} member_lanes;

INLINE member_lanes *members_of(const standardised *x, size_t first) {
    return (member_lanes *)x->rest + first / LANES;
}

/* Standardises the row, and in the same pass gives each member's score. */
INLINE half_lanes score_members(predictor *p, const standardised *x, const occasion *now, const row *ahead) {
    const auto_sums *s = &auto_state_of(p)->sums;
    uint32_t period_age = delay_period_age(s);
    lanes sums[MOST_MEMBERS] = {0};
    for (size_t i = 0; i < x->given; i += LANES) {
        fetch_cells(x->cells, ahead, i, i + LANES);
        eight_cells cells = cells_from(x, i);
        lanes weights[MOST_MEMBERS];
        standardise_eight(p, x, i, &cells, now, period_age);
        read_four(&cells, offsetof(two_class_cell, weights), weights);
        for (size_t k = 0; k < MOST_MEMBERS; k++) {
            sums[k] += weights[k] * LANES_AT(x->values, i);
            members_of(x, i)->weights[k] = weights[k];
        }
    }
    fetch_cells(x->cells, ahead, whole_lanes(x->given), ahead->count);
    return as_floats(as_doubles(sums_of(sums)) + DOUBLES_AT(s->biases, 0));
}

INLINE void copy_old_weights(void *cells, const void *, uint32_t position) {
    two_class_cell *cell = (two_class_cell *)cells + position;
    memcpy(cell->old_weights, cell->weights, sizeof cell->weights);
}

INLINE half_lanes score_by_old_weights(const auto_sums *s, const standardised *x) {
    const two_class_cell *cells = (const two_class_cell *)(void *)x->cells;
    half_lanes sums[HALF] = {0};
    for (size_t i = 0; i < x->given; i += HALF)
        for (size_t j = 0; j < HALF; j++)
            sums[j] += HALF_AT(cells[x->positions[i + j]].old_weights, 0) * x->values[i + j];
    return as_floats(as_doubles((sums[0] + sums[1]) + (sums[2] + sums[3])) + DOUBLES_AT(s->old_biases, 0));
}

/* A stretch descends the mean of the log loss and twice the Brier score. By the first alone, a few wild rows
 * would make all other answers too unsure. */
INLINE void judge_members(auto_sums *s, half_lanes judged_margins, double importance) {
    lanes margins = joined(judged_margins, judged_margins);
    half_lanes narrow = as_floats(DOUBLES_AT(s->contest.stretches, 0));
    lanes stretches = joined(narrow, narrow);
    lanes misses = sigmoids(-stretches * margins);
    lanes slopes = misses * (0.5F + 2 * misses * (1 - misses));
    lanes pulled = greater(stretches, all_lanes((float)SLOW_STRETCH)) * margins;
    contest_round round = {low_half(misses * misses), low_half(only_where(~(margins > 0), all_lanes(1))),
                           low_half(slopes * within(pulled, -WIDEST_MARGIN, WIDEST_MARGIN))};
    contest_judge(&s->contest, &two_class_contest, &round, importance);
}

/* Each member's loss at its margin: the slope g, which is how hard it pulls, and the curvature h. */
typedef struct {
    half_lanes slopes;
    half_lanes curvatures;
    float error; /* the mean of the squared slopes */
} member_losses;

/* On a wrong answer the logistic curvature is taken as large enough to end the step at the wanted margin. */
INLINE member_losses find_losses(half_lanes member_margins) {
    lanes margins = joined(member_margins, member_margins);
    lanes misses = sigmoids(-margins);
    lanes curvatures =
        misses * where(margins > 0, 1 - misses, 1 / (WANTED_MARGIN + within(-margins, 0, 1000)));
    truths is_hinge = LANE_NUMBERS % HALF == MARGIN;
    lanes slopes = where(is_hinge, hinge_slopes(margins), misses);
    return (member_losses){low_half(slopes),
                           low_half(where(is_hinge, all_lanes(HINGE_CURVATURE), curvatures)),
                           sum_of(squared_errors(slopes)) / LANES};
}

/* Adds to the energies, finds the directions d, and returns Σ d u. */
INLINE half_lanes find_directions(const standardised *x, const step_terms *terms, float error) {
    lanes reaches[MOST_MEMBERS] = {0};
    for (size_t i = 0; i < x->count; i += LANES) {
        lanes u = LANES_AT(x->u, i);
        lanes *stored = &x->facts[i / LANES * FACTS + ENERGY];
        lanes energies = *stored = lesser(*stored, all_lanes(terms->most_energy)) + error * u * u;
        for (size_t k = 0; k < MOST_MEMBERS; k++) {
            lanes d = members_of(x, i)->directions[k] = directions(&two_class_members, terms, k, u, energies);
            reaches[k] += d * u;
        }
    }
    return sums_of(reaches);
}

/* Each cell's facts and weights lie side by side, and go back in one store. */
INLINE void write_cells(const standardised *x, size_t first, lanes weights[MOST_MEMBERS]) {
    eight_cells cells = cells_from(x, first);
    lanes facts[FACTS];
    memcpy(facts, &x->facts[first / LANES * FACTS], sizeof facts);
    transpose(facts);
    transpose(weights);
    for (size_t j = HALF; j-- > 0;)
        LANES_AT(cells.of[j + HALF], offsetof(moments, centre)) =
            __builtin_shufflevector(facts[j], weights[j], 4, 5, 6, 7, 12, 13, 14, 15);
    for (size_t j = HALF; j-- > 0;)
        LANES_AT(cells.of[j], offsetof(moments, centre)) =
            __builtin_shufflevector(facts[j], weights[j], 0, 1, 2, 3, 8, 9, 10, 11);
}

/* Moves the weights, and returns Σ Δθ μ. That is of the change which rounding has left, or a column far from
 * 0 would shake the score. */
INLINE half_lanes descend(const standardised *x, half_lanes steps, float dropout) {
    lanes drags[MOST_MEMBERS] = {0};
    for (size_t i = 0; i < x->count; i += LANES) {
        const member_lanes *own = members_of(x, i);
        lanes per_scale = LANES_AT(x->per_scale, i);
        lanes centres = x->facts[i / LANES * FACTS + CENTRE];
        lanes moved[MOST_MEMBERS];
        for (size_t k = 0; k < MOST_MEMBERS; k++) {
            lanes change = steps[k] * own->directions[k] * per_scale;
            if (k == MARGIN)
                change -= dropout * LANES_AT(x->u, i) * own->directions[k] * own->weights[k];
            moved[k] = own->weights[k] + change;
            drags[k] += (moved[k] - own->weights[k]) * centres;
        }
        write_cells(x, i, moved);
    }
    return sums_of(drags);
}

INLINE void step_members(auto_sums *s, const standardised *x, half_lanes scores, float y, double weight) {
    const member_table *members = &two_class_members;
    step_terms terms = step_terms_for(members, s, weight);
    member_losses loss = find_losses(y * scores);
    float error = terms.weight * loss.error;
    s->bias_energy = at_most(s->bias_energy, terms.most_energy) + (double)error;
    half_lanes of_bias =
        1 / (HALF_AT(terms.bias_priors, 0) + HALF_AT(members->bias_brakes, 0) * (float)s->bias_energy);
    half_lanes reaches = of_bias + find_directions(x, &terms, error);
    half_lanes steps = y * terms.weight * loss.slopes / (1 + terms.weight * loss.curvatures * reaches);
    half_lanes drags = descend(x, steps, members->lambda * error);
    DOUBLES_AT(s->biases, 0) += as_doubles(steps * of_bias) - as_doubles(drags);
}

INLINE double mixed_score(const contest *c, half_lanes scores) {
    return sum_of_four(DOUBLES_AT(c->shares, 0) * DOUBLES_AT(c->stretches, 0) * as_doubles(scores));
}

INLINE void judge_example(predictor *p, const training *t, const standardised *x, float y, double served) {
    auto_sums *s = &auto_state_of(p)->sums;
    bool by_memo = t->memo != NULL && delay_trusts_memo(p, t->memo);
    double importance = judging_weight(s, (double)y * served > 0) * t->weight * s->t / s->total_weight;
    if (importance == 0 && t->judged == NULL)
        return;
    half_lanes judged =
        by_memo ? HALF_AT(((const auto_memo *)t->memo)->scores, 0) : score_by_old_weights(s, x);
    if (t->judged != NULL)
        *t->judged = mixed_score(&s->contest, judged);
    if (importance > 0)
        judge_members(s, y * judged, importance);
}

INLINE void learn_two_classes(predictor *p, const training *t, double *served) {
    auto_sums *s = &auto_state_of(p)->sums;
    float y = t->classes[0] == 1 ? 1 : -1;
    if (delay_count_example(p, t))
        memcpy(s->old_biases, s->biases, sizeof s->biases);
    s->positives += y > 0;
    occasion now = occasion_of(s->t, THINNEST_SAMPLE,
                               large_run_step(s->t / 2 / (y > 0 ? s->positives : s->t - s->positives)));
    size_t patchy = auto_state_of(p)->patchy.count;
    served_scores early = {t, served};
    standardised x = begin_row(p, t, t->positions, patchy, &early);
    row ahead = row_ahead(t, PREFETCH_ROWS);
    half_lanes scores = score_members(p, &x, &now, &ahead);
    if (!early.are_written)
        *served = mixed_score(&s->contest, scores);
    each_new_to_period(&x, copy_old_weights, NULL);
    judge_example(p, t, &x, y, *served);

    if (patchy > 0) {
        note_seen(&x, &now);
        for (size_t i = add_absent_features(p, &x); i < x.count; i += LANES) {
            eight_cells cells = cells_from(&x, i);
            read_four(&cells, offsetof(two_class_cell, weights), members_of(&x, i)->weights);
        }
    }
    step_members(s, &x, scores, y, t->weight);
    note_written(p, t->positions, &x);
}
