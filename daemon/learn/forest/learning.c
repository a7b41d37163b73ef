/* A forest's memory, and one example's way through it. */
#include "daemon/learn/forest/state.h"

/* With these bounds, no sum of a leaf can overflow. */
#define LIGHTEST_WEIGHT 1e-9
#define HEAVIEST_WEIGHT 1e9
#define MOST_UNITS 1e15

static size_t tree_bytes(size_t leaves) {
    return leaves * (sizeof(tree_split) + sizeof(tree_leaf) + sizeof(leaf_history)) + leaves / 8;
}

/* Half the memory is for the trees, and the rest for the window. */
void forest_init(forest *f, size_t bytes, bool predicts_numbers, uint32_t first_word) {
    f->served.predicts_numbers = predicts_numbers;
    f->served.mix = (tree_mix){.weights = {predicts_numbers ? 0 : 1}, .unit = 1};
    f->first_word = first_word;
    f->most_bytes = bytes / 64 * 64;
    f->most_leaves = f->most_bytes / 2 / ALL_TREES / tree_bytes(64) * 64;
}

bool forest_reserve(forest *f, resources r, fault *why) {
    if (f->memory.bytes > 0)
        return true;
    if (!resources_take(r, f->most_bytes, why))
        return false;
    if (!pages_resize(&f->memory, f->most_bytes))
        return fail_memory(why);
    char *next = f->memory.cells;
    for (size_t t = 0; t < ALL_TREES; t++, next += tree_bytes(f->most_leaves)) {
        tree_split *splits = (tree_split *)(void *)next;
        tree_leaf *leaves = (tree_leaf *)(splits + f->most_leaves);
        leaf_history *histories = (leaf_history *)(leaves + f->most_leaves);
        splits[0].threshold = INFINITY;
        f->trees[t] =
            (growing_tree){{splits, leaves, 1}, histories, (uint64_t *)(histories + f->most_leaves)};
        if (t < TREES)
            f->served.trees[t] = f->trees[t].tree;
    }
    window_start(&f->window, next, f->most_bytes - ALL_TREES * tree_bytes(f->most_leaves));
    return true;
}

/* The periods are as long as auto's. A leaf copies its sums when it is first reached in one. */
static void find_old_leaves(forest *f, const uint32_t *reached, const tree_leaf *old[TREES]) {
    forest_counts *c = &f->counts;
    if (c->examples - c->period_start >= size_min(f->label_delay, (c->period_start - c->last_drift) / 8)) {
        c->period_start = c->examples;
        c->period++;
    }
    for (size_t t = 0; t < TREES; t++) {
        leaf_history *history = &f->trees[t].histories[reached[t]];
        if (history->period != (uint32_t)c->period)
            history->old = f->trees[t].tree.leaves[reached[t]];
        history->period = (uint32_t)c->period;
        old[t] = &history->old;
    }
}

static float in_units(const forest *f, double number) {
    return (float)clamp((number - f->served.mix.centre) / f->served.mix.unit, -MOST_UNITS, MOST_UNITS);
}

static void keep_row(forest *f, const forest_example *example, const float *values) {
    bool is_number = f->served.predicts_numbers;
    kept_row *kept = window_add(&f->window);
    kept->number = (uint32_t)f->counts.examples++;
    kept->target = is_number ? in_units(f, example->target) : (float)example->target;
    kept->linear = is_number ? in_units(f, example->scores[0]) : 0;
    kept->weight = (float)example->weight;
    memcpy(kept->values, values, f->window.width * sizeof *values);
}

static void walk(const forest *f, const float *values, uint32_t reached[TREES + 1]) {
    tree all[TREES + 1];
    for (size_t t = 0; t <= SCOUT; t++)
        all[t] = f->trees[t].tree;
    trees_walk(all, TREES + 1, values, reached);
    for (size_t t = 0; t < TREES; t++) {
        __builtin_prefetch(&f->trees[t].tree.leaves[reached[t]]);
        __builtin_prefetch(&f->trees[t].histories[reached[t]]);
    }
}

/* The scores become those of the mix as it was before it learned. */
static void serve_and_learn_mix(forest *f, const uint32_t *reached, const float *old_votes,
                                const forest_example *example) {
    float votes[MAX_CLASSES];
    double mixed[MAX_CLASSES];
    trees_vote_of(&f->served, reached, votes, example->columns);
    for (size_t k = 0; k < example->columns; k++)
        mixed[k] = trees_mixed_score(&f->served, votes, k, example->columns, example->scores[k]);
    stacking_learn(f, old_votes, votes, example);
    memcpy(example->scores, mixed, example->columns * sizeof *mixed);
}

/* Weights count in proportion to their mean, so that their scale does not matter. */
void forest_learn(forest *f, const forest_example *given) {
    forest_example example = *given;
    f->sums.total_weight += given->weight;
    example.weight = clamp(given->weight * (double)(f->counts.examples + 1) / f->sums.total_weight,
                           LIGHTEST_WEIGHT, HEAVIEST_WEIGHT);
    f->random = f->counts.examples << 32 | f->counts.examples >> 32;

    float values[MOST_INPUTS];
    uint32_t reached[TREES + 1];
    const tree_leaf *old[TREES];
    inputs_take_row(f, example.x, values);
    walk(f, values, reached);
    find_old_leaves(f, reached, old);
    keep_row(f, &example, values);

    float old_votes[MAX_CLASSES];
    size_t vote_count = trees_vote_count(example.columns);
    trees_vote(&f->served, old, TREES, old_votes, vote_count);
    serve_and_learn_mix(f, reached, old_votes, &example);
    renewal_judge_scout(f, old_votes, vote_count, &f->trees[SCOUT].tree.leaves[reached[SCOUT]]);
    for (size_t t = 0; t < TREES; t++)
        growth_add_row(f, t, reached[t]);
    inputs_review(f);
    f->renewing = NEXT_IS_SCOUT;
}
