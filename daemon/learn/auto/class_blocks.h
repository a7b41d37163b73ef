/* The steps of members.h for many classes, with a class in each lane. A block of eight classes is written
 * only if one of them has something to learn, which after a while is true of few.
 *
 * The annealed and the steady member descend the log loss of a softmax, and the margin member learns each
 * class against the rest. */
#pragma once

#include "daemon/learn/auto/members.h"
#include "daemon/learn/auto/standardise.h"

/* The least slope of each member that is worth a step. */
static const float least_slopes[] = {[ANNEALED] = 0.02F, [MARGIN] = 0.1F, [STEADY] = 0.05F};

/* The score of a class that takes no part. */
#define NO_SCORE (-1e30F)

/* What one example's update works out for a block. */
typedef struct {
    lanes scores[MANY_CLASS_MEMBERS];
    lanes slopes[MANY_CLASS_MEMBERS];
    truths takes_part;
    truths is_own;
} block_work;

/* An example on its way to being learned. Its arrays lie in the scratch memory. */
typedef struct {
    predictor *predictor;
    pace *pace;
    standardised x;
    size_t block_count;
    block_work *blocks;
    uint32_t *written; /* the blocks that take a step */
    size_t written_count;
    bool scores_steady; /* in every block, and not only in those that are written */
} class_work;

_Static_assert(SCRATCH_BYTES_PER_BLOCK >= sizeof(block_work) + sizeof(uint32_t), "they fit");

INLINE void score_steady(const class_work *w, size_t block) {
    const steady_cell *cells = steady_cells(w->predictor, block);
    lanes sum = {0};
    for (size_t i = 0; i < w->x.given; i++)
        sum += LANES_AT(cells[w->x.positions[i]].steady, 0) * w->x.values[i];
    w->blocks[block].scores[STEADY] = sum + lanes_of_doubles(block_at(w->predictor, block)->biases[STEADY]);
}

/* Begins the work on a row that has been standardised, with the scores of the first so many classes. */
INLINE void score_blocks(class_work *w, size_t classes, const row *ahead) {
    const standardised x = w->x;
    w->block_count = blocks_for(classes);
    w->blocks = (block_work *)(x.rest + MORE_FLOATS * whole_lanes(x.count));
    w->written = (uint32_t *)(w->blocks + w->block_count);
    w->written_count = 0;
    for (size_t block = 0; block < w->block_count; block++) {
        const settled_cell *cells = settled_cells(w->predictor, block);
        const class_block *own = block_at(w->predictor, block);
        fetch_cells((const char *)cells, ahead, 0, ahead->count);
        lanes annealed = {0};
        lanes margin = {0};
        for (size_t i = 0; i < x.given; i++) {
            annealed += LANES_AT(cells[x.positions[i]].annealed, 0) * x.values[i];
            margin += LANES_AT(cells[x.positions[i]].margin, 0) * x.values[i];
        }
        block_work *b = &w->blocks[block];
        b->scores[ANNEALED] = annealed + lanes_of_doubles(own->biases[ANNEALED]);
        b->scores[MARGIN] = margin + lanes_of_doubles(own->biases[MARGIN]);
        b->takes_part = LANE_NUMBERS < (int32_t)(classes - block * LANES);
        b->is_own = (truths){0};
        if (w->scores_steady)
            score_steady(w, block);
        pace_spend(w->pace, x.given + LANES);
    }
}

/* Finds a member's slopes on the log loss of a softmax: over the listed blocks, or with NULL over all. An
 * example of several classes has an equal `share` in each. */
INLINE void find_softmax_slopes(const class_work *w, size_t member, const uint32_t *listed, size_t count,
                                float share) {
    lanes tops = all_lanes(NO_SCORE);
    for (size_t n = 0; n < count; n++) {
        const block_work *b = &w->blocks[listed ? listed[n] : n];
        tops = greater(tops, where(b->takes_part, b->scores[member], tops));
    }
    float top = greatest_of(tops);
    lanes totals = {0};
    for (size_t n = 0; n < count; n++) {
        block_work *b = &w->blocks[listed ? listed[n] : n];
        totals += b->slopes[member] = only_where(b->takes_part, exponentials(b->scores[member] - top));
    }
    float per_total = 1 / sum_of(totals);
    for (size_t n = 0; n < count; n++) {
        block_work *b = &w->blocks[listed ? listed[n] : n];
        b->slopes[member] = only_where(b->is_own, all_lanes(share)) - b->slopes[member] * per_total;
    }
}

INLINE void find_margin_slopes(block_work *b) {
    lanes y = where(b->is_own, all_lanes(1), all_lanes(-1));
    b->slopes[MARGIN] = only_where(b->takes_part, y * hinge_slopes(y * b->scores[MARGIN]));
}

INLINE truths is_worth_a_step(const block_work *b, size_t member) {
    return magnitudes(b->slopes[member]) > least_slopes[member];
}

/* Finds all slopes, and the blocks to write. While the steady member does not serve, it is scored in those
 * alone. They have the example's own class and its close rivals, which is enough to keep it ready. */
INLINE void find_slopes(class_work *w, float share) {
    find_softmax_slopes(w, ANNEALED, NULL, w->block_count, share);
    if (w->scores_steady)
        find_softmax_slopes(w, STEADY, NULL, w->block_count, share);
    unsigned any = 0;
    for (size_t block = 0; block < w->block_count; block++) {
        block_work *b = &w->blocks[block];
        find_margin_slopes(b);
        truths has_slope = is_worth_a_step(b, ANNEALED) | is_worth_a_step(b, MARGIN);
        if (w->scores_steady)
            has_slope |= is_worth_a_step(b, STEADY);
        any |= true_lanes(has_slope);
        w->written[w->written_count] = (uint32_t)block;
        w->written_count += true_lanes(has_slope | b->is_own) != 0;
    }
    w->written_count = any ? w->written_count : 0;
    if (w->scores_steady || w->written_count == 0)
        return;
    for (size_t n = 0; n < w->written_count; n++)
        score_steady(w, w->written[n]);
    find_softmax_slopes(w, STEADY, w->written, w->written_count, share);
}

/* On a wrong answer the log loss has hardly any curvature, which would make the step too long. */
INLINE lanes softmax_curvatures(lanes slopes) {
    return magnitudes(slopes) * greater(1 - magnitudes(slopes), all_lanes(0.25F));
}

/* Adds to the energies, leaves the directions of the first two members in `found`, and adds Σ d u to the
 * reaches. */
INLINE void find_block_directions(const standardised *x, steady_cell *cells, const step_terms *terms,
                                  lanes errors, lanes *found, lanes reaches[MANY_CLASS_MEMBERS]) {
    for (size_t i = 0; i < x->count; i++, found += STEADY) {
        float *stored = cells[x->positions[i]].energies;
        lanes u = all_lanes(x->u[i]);
        lanes energies = lesser(LANES_AT(stored, 0), all_lanes(terms->most_energy)) + errors * u * u;
        LANES_AT(stored, 0) = energies;
        for (size_t k = 0; k < MANY_CLASS_MEMBERS; k++) {
            lanes d = directions(&many_class_members, terms, k, u, energies);
            reaches[k] += d * u;
            if (k != STEADY)
                found[k] = d;
        }
    }
}

/* Moves eight weights, and adds Δθ μ to the drag. */
INLINE void move_weights(float *weights, lanes change, float centre, lanes *drag) {
    lanes before = LANES_AT(weights, 0);
    lanes after = LANES_AT(weights, 0) = before + change;
    *drag += (after - before) * centre;
}

INLINE void step_block(const class_work *w, size_t block, const step_terms *given) {
    const member_table *members = &many_class_members;
    const step_terms terms = *given;
    const standardised x = w->x;
    const lanes *slopes = w->blocks[block].slopes;
    class_block *own = block_at(w->predictor, block);
    settled_cell *settled = settled_cells(w->predictor, block);
    steady_cell *steady = steady_cells(w->predictor, block);
    lanes *found = (lanes *)x.rest;

    lanes errors = terms.weight * 0.5F * (squared_errors(slopes[ANNEALED]) + squared_errors(slopes[MARGIN]));
    add_to_doubles(own->bias_energies, errors);
    lanes bias_energies = lesser(lanes_of_doubles(own->bias_energies), terms.most_energy + errors);
    lanes of_bias[MANY_CLASS_MEMBERS];
    lanes reaches[MANY_CLASS_MEMBERS];
    for (size_t k = 0; k < MANY_CLASS_MEMBERS; k++)
        reaches[k] = of_bias[k] = 1 / (terms.bias_priors[k] + members->bias_brakes[k] * bias_energies);
    find_block_directions(&x, steady, &terms, errors, found, reaches);

    lanes steps[MANY_CLASS_MEMBERS];
    for (size_t k = 0; k < MANY_CLASS_MEMBERS; k++) {
        lanes curvatures = k == MARGIN ? all_lanes(HINGE_CURVATURE) : softmax_curvatures(slopes[k]);
        steps[k] = terms.weight * slopes[k] / (1 + terms.weight * curvatures * reaches[k]);
    }
    lanes dropout = members->lambda * errors;
    lanes drags[MANY_CLASS_MEMBERS] = {0};
    for (size_t i = 0; i < x.count; i++, found += STEADY) {
        settled_cell *cell = &settled[x.positions[i]];
        float u = x.u[i];
        float per_scale = x.per_scale[i];
        float centre = x.facts[i / LANES * FACTS + CENTRE][i % LANES];
        lanes dropped = dropout * u * found[MARGIN] * LANES_AT(cell->margin, 0);
        lanes of_steady = directions(members, &terms, STEADY, all_lanes(u), errors);
        move_weights(cell->annealed, steps[ANNEALED] * found[ANNEALED] * per_scale, centre, &drags[ANNEALED]);
        move_weights(cell->margin, steps[MARGIN] * found[MARGIN] * per_scale - dropped, centre,
                     &drags[MARGIN]);
        move_weights(steady[x.positions[i]].steady, steps[STEADY] * of_steady * per_scale, centre,
                     &drags[STEADY]);
    }
    for (size_t k = 0; k < MANY_CLASS_MEMBERS; k++)
        add_to_doubles(own->biases[k], steps[k] * of_bias[k] - drags[k]);
    pace_spend(w->pace, (x.count + 1) * LANES);
}
