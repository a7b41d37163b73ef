/* All that a forest keeps, for the files of this folder. docs/formats.md says what of it is stored. */
#pragma once

#include "daemon/learn/forest/forest.h"
#include "daemon/learn/forest/window.h"
#include "proto/base/probability.h"

/* Beside the trees that vote are the scout, and a spare in which a new tree grows. */
enum { SCOUT = TREES, SPARE, ALL_TREES };
enum { CANDIDATES = 1024, DEEPEST = 48 };

/* What learning needs to know of a leaf. */
typedef struct {
    tree_leaf old;   /* its sums at the start of `period` */
    uint32_t period; /* in which it last had a row, modulo 2^32 */
    uint32_t newest; /* the number of that row, from which a list leads through the earlier ones */
    uint32_t wait;   /* rows until it may try to split */
} leaf_history;

typedef struct {
    tree tree;
    leaf_history *histories;
    uint64_t *changed; /* a bit for each leaf, with the split of that number */
} growing_tree;

/* A feature that is no input, with a count that says whether it should be. */
typedef struct {
    uint32_t index;
    uint32_t count;
} candidate;

/* These two structs are stored as they lie in memory. Any value of a count is safe. */
typedef struct {
    uint64_t examples;
    uint64_t period; /* see auto/delay.h */
    uint64_t period_start;
    uint64_t last_drift; /* the first example that the window kept then */
    uint64_t drifts;
    uint64_t replacements;
    uint64_t last_replacement;
    uint64_t outdated_trees; /* which are from before the last drift */
    uint64_t scout_start;    /* the example at which the scout was grown, or 0 if there is none */
    uint32_t input_counts[MOST_INPUTS];
    candidate candidates[CANDIDATES];
} forest_counts;

typedef struct {
    double total_weight;
    double curvature[MIX_WEIGHTS][MIX_WEIGHTS]; /* these five are fading sums of stacking.c */
    double advantage;
    double present_advantage;
    double squared_error;
    double weight;
    double scout_lead; /* these two are sums over the scout's trial */
    double scout_lead_squares;
} forest_sums;

/* The rows of one leaf that may yet split, oldest first. */
typedef struct {
    uint32_t leaf;
    uint32_t *slots;
    size_t count;
    size_t depth;
    size_t size_limit; /* that the tree may reach with what grows from here */
    uint32_t *branch;  /* which is to lead there */
} sprout;

/* A subtree while it grows, depth first. */
typedef struct {
    growing_tree *tree;
    size_t list;     /* which of a row's lists is this tree's. The scout has none. */
    tree_leaf old;   /* stands in for the old sums of a leaf whose rows are all new */
    uint32_t *spill; /* room for as many slots as there are rows */
    size_t waiting;
    sprout sprouts[DEEPEST + 1];
} growth;

/* Inputs that now stand for other features, and whose values in the window have yet to be cleared. */
typedef struct {
    uint32_t inputs[MOST_INPUTS];
    size_t count;
    size_t rows_left;
} replaced_inputs;

struct forest {
    tree_ensemble served; /* its trees are copies of the first of `trees` */
    growing_tree trees[ALL_TREES];
    window window;
    forest_counts counts;
    forest_sums sums;

    uint64_t label_delay;
    uint32_t first_word;
    size_t most_bytes;
    size_t most_leaves; /* of a tree */
    pages memory;       /* of the trees and the window, from forest_reserve() on */
    uint64_t random;    /* starts from the count at each example */

    /* How far forest_renew() has got. */
    enum { NEXT_IS_NOTHING, NEXT_IS_TREE, NEXT_IS_SCOUT } renewing;
    replaced_inputs replaced;
    growth growth; /* which also serves a leaf that splits */
};

/* inputs.c. The first makes inputs of those of a row's features that should be, and writes their values. */
void inputs_take_row(forest *f, const row *x, float *values);
void inputs_review(forest *f);
/* Clears some rows of the values of replaced inputs, and returns the work. */
size_t inputs_clear_replaced(forest *f);

/* splitting.c: finds a split for the rows at these slots of the window. False if there is none. */
bool splitting_choose(forest *f, const uint32_t *slots, size_t count, tree_split *chosen);

/* growth.c */
void leaf_add_class(tree_leaf *leaf, uint16_t class_index, float weight);
/* Gives the window's newest row to a leaf of tree number `t`. */
void growth_add_row(forest *f, size_t t, uint32_t leaf);
/* Begins a tree from the newest rows. Each call of the second grows it on, and returns the work. Once no
 * sprout is waiting, it has taken the place of tree number `t`. */
void growth_begin_replacement(forest *f, size_t t, size_t rows);
size_t growth_continue_replacement(forest *f);

/* stacking.c */

/* Makes it quick to change its weights again. */
void stacking_loosen(forest *f);
/* The example's scores must still be the linear ones. */
void stacking_learn(forest *f, const float *old_votes, const float *present_votes,
                    const forest_example *example);

/* renewal.c: takes the old votes for the window's newest row, before the leaves have it. */
void renewal_judge_scout(forest *f, const float *votes, size_t count, const tree_leaf *scouts);

static inline void tree_mark(growing_tree *g, size_t number) {
    g->changed[number / 64] |= (uint64_t)1 << number % 64;
}

/* SplitMix64 (Steele, Lea and Flood, 2014). */
static inline uint64_t forest_random(forest *f) {
    uint64_t z = f->random += 0x9E3779B97F4A7C15;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    return z ^ z >> 31;
}

static inline size_t forest_random_below(forest *f, size_t limit) {
    return (forest_random(f) >> 32) * limit >> 32;
}
