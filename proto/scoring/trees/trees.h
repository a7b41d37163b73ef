/* The part of a forest that predicts. The daemon scores with it and so does a replica, which is why both give
 * the same bits. daemon/learn/forest/forest.h says how the trees are grown.
 *
 * A row's inputs lead to one leaf in each tree, and the leaves vote. The vote is then mixed with the score s
 * of a linear model. For a class with the share q of the vote, and for a number whose leaves have the mean
 * target m and the mean linear score l:
 *
 *     a s + b ln((q + 0.02) / (1 − q + 0.02)) + c + 4 d (2 q − 1)
 *     s + a (m − s) + b (m − l)
 *
 * In the first, b and d together can fit a vote that is too sure or not sure enough, at its ends or in its
 * middle. In the second, a moves the answer towards the trees' own, and b corrects it by how far the linear
 * model has been off for rows like this one. */
#pragma once

#include "proto/scoring/bounds.h"
#include "proto/scoring/scorer.h"

enum {
    TREES = 16,
    MOST_INPUTS = 256,
    INPUT_BUCKETS = 4 * MOST_INPUTS,
    NO_INPUT = MOST_INPUTS,
    LEAF_CLASSES = 4,
    MIX_WEIGHTS = 4,
};

/* The features that trees can ask about. A zeroed one has none. */
typedef struct {
    size_t count;
    uint32_t indices[MOST_INPUTS];
    uint16_t buckets[INPUT_BUCKETS]; /* an input's number plus 1, or 0 */
} tree_inputs;

/* A branch is a leaf's number, or with this bit the number of a later split. */
#define TO_SPLIT 0x80000000U

typedef struct {
    uint32_t input;
    float threshold;
    uint32_t branches[2]; /* the second is for a value above the threshold */
} tree_split;

/* Sums by weight over a leaf's rows. They are those of its commonest classes, or else the two named below. */
typedef struct {
    float weight;
    float sums[LEAF_CLASSES];
    uint16_t classes[LEAF_CLASSES];
} tree_leaf;

enum { SUM_OF_TARGETS, SUM_OF_LINEAR_SCORES };

/* Split 0 only leads to the root, so there are as many splits as leaves. Zeroed, they are a lone leaf. */
typedef struct {
    tree_split *splits;
    tree_leaf *leaves;
    size_t size;
} tree;

/* It is published as it lies in memory. */
typedef struct {
    double is_used;              /* 0 while the trees are no help, and the linear score serves as it is */
    double weights[MIX_WEIGHTS]; /* a to d */
    double centre;               /* a leaf holds a number y as (y − centre) / unit */
    double unit;
} tree_mix;

typedef struct {
    bool predicts_numbers;
    tree_inputs inputs;
    tree trees[TREES];
    tree_mix mix;
} tree_ensemble;

/* How a delta carries the split and the leaf of one number. */
typedef struct __attribute__((packed, may_alias)) {
    uint32_t number;
    tree_split split;
    tree_leaf leaf;
} tree_part;

extern const scorer scorer_trees;

/* Call it after any change to the indices. */
void tree_inputs_index(tree_inputs *inputs);
/* Takes the indices from a bin. */
bool tree_inputs_unpack(tree_inputs *inputs, const object *bin, fault *f);
/* Writes the row's value of each input. */
void tree_inputs_read(const tree_inputs *inputs, const row *x, float *values);

/* Writes the number of the leaf that the values reach in each of up to TREES + 1 trees. */
void trees_walk(const tree *all, size_t count, const float *values, uint32_t *reached);
/* Writes the share of each of `count` classes, or the means of the two sums of numbers. */
void trees_vote(const tree_ensemble *e, const tree_leaf *const *leaves, size_t leaf_count, float *votes,
                size_t count);
/* The same for the leaves that a walk has reached, in a model of so many score columns. */
void trees_vote_of(const tree_ensemble *e, const uint32_t reached[TREES], float *votes, size_t columns);
/* What the weights of the mix multiply, for one of `columns` scores. A number's are in the leaves' units. */
void trees_evidence(const tree_ensemble *e, const float *votes, size_t column, size_t columns, double linear,
                    double evidence[MIX_WEIGHTS]);

/* One of the forest's scores, given the linear one. */
double trees_mixed_score(const tree_ensemble *e, const float *votes, size_t column, size_t columns,
                         double linear);

/* Turns a row's linear scores into the forest's. A class that is held back stays so, and a number stays in
 * its bounds. */
void trees_score(const tree_ensemble *e, const score_bounds *bounds, const row *x, double *scores,
                 size_t columns);

/* Whether a walk can safely take this split, at that number in a tree of that size. */
bool tree_split_is_sound(tree_split split, size_t number, size_t size, size_t inputs);

/* One score stands for two classes, or needs the two means of numbers. */
static inline size_t trees_vote_count(size_t columns) {
    return size_max(columns, 2);
}

static inline uint32_t tree_follow(const tree_split *split, const float *values) {
    return split->branches[values[split->input] > split->threshold];
}

static inline size_t tree_inputs_home(uint32_t index) {
    return (size_t)(index * 0x9E3779B1U) * INPUT_BUCKETS >> 32;
}

/* The input that has this index, or NO_INPUT. */
static inline size_t tree_inputs_find(const tree_inputs *inputs, uint32_t index) {
    for (size_t at = tree_inputs_home(index); inputs->buckets[at] != 0; at = (at + 1) % INPUT_BUCKETS)
        if (inputs->indices[inputs->buckets[at] - 1] == index)
            return inputs->buckets[at] - 1U;
    return NO_INPUT;
}
