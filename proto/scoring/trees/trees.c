#include "proto/scoring/trees/trees.h"

#include "proto/base/probability.h"

/* Keeps the log-odds of a unanimous vote finite. */
#define VOTE_SMOOTHING 0.02

void tree_inputs_index(tree_inputs *inputs) {
    memset(inputs->buckets, 0, sizeof inputs->buckets);
    for (size_t input = 0; input < inputs->count; input++) {
        size_t at = tree_inputs_home(inputs->indices[input]);
        while (inputs->buckets[at] != 0)
            at = (at + 1) % INPUT_BUCKETS;
        inputs->buckets[at] = (uint16_t)(input + 1);
    }
}

bool tree_inputs_unpack(tree_inputs *inputs, const object *bin, fault *f) {
    const void *indices = NULL;
    size_t count = 0;
    if (!read_elements(bin, "inputs", sizeof(uint32_t), &indices, &count, f))
        return false;
    if (count > MOST_INPUTS)
        return refuse(f, "a forest cannot have %zu inputs", count);
    inputs->count = count;
    memcpy(inputs->indices, indices, count * sizeof(uint32_t));
    tree_inputs_index(inputs);
    return true;
}

/* Split 0 asks for the first input even if there is none. */
void tree_inputs_read(const tree_inputs *inputs, const row *x, float *values) {
    memset(values, 0, size_max(inputs->count, 1) * sizeof *values);
    for (size_t i = 0; i < x->count; i++) {
        size_t input = tree_inputs_find(inputs, row_index(x, i));
        if (input != NO_INPUT)
            values[input] = (float)row_value(x, i);
    }
}

/* All trees take a step in turn, so that the processor waits for their memory together. Those that have
 * reached a leaf drop out of the list without a branch, since nothing foretells when that is. */
void trees_walk(const tree *all, size_t count, const float *values, uint32_t *reached) {
    struct {
        const tree_split *splits;
        uint32_t split;
        uint32_t tree;
    } walks[TREES + 1];
    for (size_t t = 0; t < count; t++) {
        walks[t].splits = all[t].splits;
        walks[t].split = 0;
        walks[t].tree = (uint32_t)t;
    }
    while (count > 0) {
        size_t going_on = 0;
        for (size_t i = 0; i < count; i++) {
            const tree_split *splits = walks[i].splits;
            uint32_t t = walks[i].tree;
            uint32_t branch = reached[t] = tree_follow(&splits[walks[i].split], values);
            walks[going_on].splits = splits;
            walks[going_on].split = branch & ~TO_SPLIT;
            walks[going_on].tree = t;
            going_on += branch >= TO_SPLIT;
        }
        count = going_on;
    }
}

/* A leaf that has no rows does not vote. */
void trees_vote(const tree_ensemble *e, const tree_leaf *const *leaves, size_t leaf_count, float *votes,
                size_t count) {
    size_t voters = 0;
    for (size_t t = 0; t < leaf_count; t++)
        voters += leaves[t]->weight > 0;
    memset(votes, 0, count * sizeof *votes);
    for (size_t t = 0; t < leaf_count; t++) {
        const tree_leaf *leaf = leaves[t];
        if (!(leaf->weight > 0))
            continue;
        float share = 1 / (leaf->weight * (float)voters);
        for (size_t j = 0; j < LEAF_CLASSES; j++) {
            size_t place = e->predicts_numbers ? j : leaf->classes[j];
            if (place < count)
                votes[place] += leaf->sums[j] * share;
        }
    }
}

void trees_evidence(const tree_ensemble *e, const float *votes, size_t column, size_t columns, double linear,
                    double evidence[MIX_WEIGHTS]) {
    if (e->predicts_numbers) {
        evidence[0] = (double)votes[SUM_OF_TARGETS] - (linear - e->mix.centre) / e->mix.unit;
        evidence[1] = (double)votes[SUM_OF_TARGETS] - (double)votes[SUM_OF_LINEAR_SCORES];
        evidence[2] = evidence[3] = 0;
        return;
    }
    /* One wild value can give any linear score, which would drown the vote. */
    double share = fmin(fmax((double)votes[columns == 1 ? 1 : column], 0), 1);
    evidence[0] = fmin(fmax(linear, -LARGEST_LOG_ODDS), LARGEST_LOG_ODDS);
    evidence[1] = logarithm((share + VOTE_SMOOTHING) / (1 - share + VOTE_SMOOTHING));
    evidence[2] = 1;
    evidence[3] = 4 * (2 * share - 1);
}

double trees_mixed_score(const tree_ensemble *e, const float *votes, size_t column, size_t columns,
                         double linear) {
    if (e->mix.is_used == 0 || (!e->predicts_numbers && linear == HELD_SCORE))
        return linear;
    double evidence[MIX_WEIGHTS];
    trees_evidence(e, votes, column, columns, linear, evidence);
    double sum = 0;
    for (size_t j = 0; j < MIX_WEIGHTS; j++)
        sum += e->mix.weights[j] * evidence[j];
    return e->predicts_numbers ? linear + e->mix.unit * sum : sum;
}

void trees_vote_of(const tree_ensemble *e, const uint32_t reached[TREES], float *votes, size_t columns) {
    const tree_leaf *leaves[TREES];
    for (size_t t = 0; t < TREES; t++)
        leaves[t] = &e->trees[t].leaves[reached[t]];
    trees_vote(e, leaves, TREES, votes, trees_vote_count(columns));
}

void trees_score(const tree_ensemble *e, const score_bounds *bounds, const row *x, double *scores,
                 size_t columns) {
    if (e->mix.is_used == 0)
        return;
    float values[MOST_INPUTS];
    uint32_t reached[TREES];
    float votes[MAX_CLASSES];
    tree_inputs_read(&e->inputs, x, values);
    trees_walk(e->trees, TREES, values, reached);
    trees_vote_of(e, reached, votes, columns);
    for (size_t k = 0; k < columns; k++)
        scores[k] = trees_mixed_score(e, votes, k, columns, scores[k]);
    if (e->predicts_numbers)
        scores[0] = score_bounded(bounds, scores[0]);
}

bool tree_split_is_sound(tree_split split, size_t number, size_t size, size_t inputs) {
    for (size_t side = 0; side < 2; side++) {
        uint32_t next = split.branches[side] & ~TO_SPLIT;
        if (next >= size || (split.branches[side] >= TO_SPLIT && next <= number))
            return false;
    }
    return split.input < size_max(inputs, 1);
}
