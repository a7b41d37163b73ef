/* Growing trees. One routine turns a leaf and its rows into a subtree. It serves a leaf that has just been
 * wrong, with its last few rows, and the root of a new tree, with the whole window. */
#include "daemon/learn/forest/state.h"

enum {
    DEEPEST = 48,
    LISTED_ROWS = 32, /* that a leaf looks back on */
    FEWEST_OF_CLASSES = 4,
    FEWEST_OF_NUMBERS = 10,
    WAIT_OF_NUMBERS = 16,
    PREFETCH_ROWS = 16,
    WORK_PER_SPLIT = 256,
};

/* A class that finds no place wears down the rarest, and so takes over if it goes on coming. */
void leaf_add_class(tree_leaf *leaf, uint16_t class_index, float weight) {
    size_t rarest = 0;
    for (size_t j = 0; j < LEAF_CLASSES; j++) {
        if (leaf->classes[j] == class_index) {
            leaf->sums[j] += weight;
            return;
        }
        rarest = leaf->sums[j] < leaf->sums[rarest] ? j : rarest;
    }
    if (leaf->sums[rarest] > weight) {
        leaf->sums[rarest] -= weight;
        return;
    }
    leaf->classes[rarest] = class_index;
    leaf->sums[rarest] = weight;
}

static void leaf_add(const forest *f, tree_leaf *leaf, const kept_row *x) {
    leaf->weight += x->weight;
    if (!f->served.predicts_numbers) {
        leaf_add_class(leaf, (uint16_t)x->target, x->weight);
        return;
    }
    leaf->sums[SUM_OF_TARGETS] += x->weight * x->target;
    leaf->sums[SUM_OF_LINEAR_SCORES] += x->weight * x->linear;
}

static bool leaf_is_wrong(const tree_leaf *leaf, const kept_row *x) {
    float own = 0;
    for (size_t j = 0; j < LEAF_CLASSES; j++)
        own += leaf->classes[j] == (uint16_t)x->target ? leaf->sums[j] : 0;
    return 2 * own <= leaf->weight;
}

/* What is the same all through one subtree. */
typedef struct {
    forest *forest;
    growing_tree *tree;
    size_t list;     /* which of a row's lists is this tree's. The scout has none. */
    tree_leaf old;   /* stands in for the old sums of a leaf whose rows are all new */
    uint32_t *spill; /* room for as many slots as there are rows */
    pace *pace;
} growth;

/* The rows of one leaf, oldest first. */
typedef struct {
    uint32_t leaf;
    uint32_t *slots;
    size_t count;
    size_t depth;
    size_t most_leaves; /* that it may become */
} sprout;

static size_t fewest_to_split(const forest *f) {
    return f->served.predicts_numbers ? FEWEST_OF_NUMBERS : FEWEST_OF_CLASSES;
}

/* A number is never exactly right, so its leaves split by size alone. */
static uint32_t rows_to_wait(const forest *f, size_t count) {
    size_t wanted = f->served.predicts_numbers ? WAIT_OF_NUMBERS : FEWEST_OF_CLASSES;
    return (uint32_t)(wanted - size_min(wanted, count));
}

static void fill_leaf(const growth *g, sprout s) {
    const forest *f = g->forest;
    uint32_t newest = window_row(&f->window, 0)->number;
    uint64_t new_rows = f->counts.examples - f->counts.period_start;
    tree_leaf sums = {0};
    leaf_history history = {g->old, (uint32_t)f->counts.period, .wait = rows_to_wait(f, s.count)};
    for (size_t i = 0; i < s.count; i++) {
        kept_row *x = window_at(&f->window, s.slots[i]);
        leaf_add(f, &sums, x);
        if (newest - x->number >= new_rows)
            history.old = sums;
        if (g->list < TREES)
            x->earlier[g->list] = i > 0 ? history.newest : x->number;
        history.newest = x->number;
    }
    g->tree->tree.leaves[s.leaf] = sums;
    g->tree->histories[s.leaf] = history;
    tree_mark(g->tree, s.leaf);
}

/* Keeps the order on both sides, and returns how many are not above the threshold. */
static size_t partition(const growth *g, sprout s, const tree_split *split) {
    const window w = g->forest->window;
    size_t below = 0;
    size_t above = 0;
    for (size_t i = 0; i < s.count; i++) {
        uint32_t slot = s.slots[i];
        if (i + PREFETCH_ROWS < s.count)
            __builtin_prefetch(&window_at(&w, s.slots[i + PREFETCH_ROWS])->values[split->input]);
        bool is_above = window_at(&w, slot)->values[split->input] > split->threshold;
        s.slots[below] = g->spill[above] = slot;
        above += is_above;
        below += !is_above;
    }
    memcpy(s.slots + below, g->spill, above * sizeof *s.slots);
    return below;
}

/* Returns how many rows go below, or 0 if the leaf stays as it is. */
static size_t divide(const growth *g, sprout s, tree_split *split) {
    if (s.count < fewest_to_split(g->forest) || s.most_leaves < 2 || s.depth >= DEEPEST)
        return 0;
    if (!splitting_choose(g->forest, s.slots, s.count, split))
        return 0;
    size_t below = partition(g, s, split);
    pace_spend(g->pace, WORK_PER_SPLIT + 4 * s.count);
    return below < s.count ? below : 0;
}

// NOLINTBEGIN(misc-no-recursion): a tree is no deeper than DEEPEST

static uint32_t grow(const growth *g, sprout s);

/* The side below keeps the leaf's number. Each side may have leaves in proportion to its rows, and the second
 * also gets those that the first has not used. */
static uint32_t branch_out(const growth *g, sprout s, tree_split split, size_t below) {
    tree *t = &g->tree->tree;
    size_t size_before = t->size;
    uint32_t number = (uint32_t)t->size++;
    size_t share = size_min(size_max(s.most_leaves * below / s.count, 1), s.most_leaves - 1);
    split.branches[0] = grow(g, (sprout){s.leaf, s.slots, below, s.depth + 1, share});
    size_t left = s.most_leaves - (t->size - size_before);
    split.branches[1] = grow(g, (sprout){number, s.slots + below, s.count - below, s.depth + 1, left});
    t->splits[number] = split;
    return number | TO_SPLIT;
}

/* Returns the branch that leads to what has grown. */
static uint32_t grow(const growth *g, sprout s) {
    tree_split split;
    size_t below = divide(g, s, &split);
    if (below > 0)
        return branch_out(g, s, split, below);
    fill_leaf(g, s);
    return s.leaf;
}

// NOLINTEND(misc-no-recursion)

/* Fills `room` from its end with the slots of the newest row and of those before it in its leaf. */
static sprout list_rows(const window *w, size_t list, uint32_t room[LISTED_ROWS]) {
    uint32_t newest = window_row(w, 0)->number;
    size_t count = 0;
    for (size_t age = 0; count < LISTED_ROWS;) {
        room[LISTED_ROWS - ++count] = (uint32_t)window_slot(w, age);
        size_t next_age = newest - window_row(w, age)->earlier[list];
        if (next_age <= age || next_age >= w->count)
            break;
        age = next_age;
    }
    return (sprout){.slots = room + LISTED_ROWS - count, count};
}

/* The number of the split above the leaf that the values reach. */
static uint32_t find_parent(const tree *t, const float *values, size_t *depth) {
    uint32_t parent = 0;
    for (uint32_t branch; (branch = tree_follow(&t->splits[parent], values)) >= TO_SPLIT; ++*depth)
        parent = branch & ~TO_SPLIT;
    return parent;
}

/* A leaf that finds no split waits a while, since its rows may all be alike. */
static void try_to_split(forest *f, size_t t, uint32_t leaf) {
    growing_tree *own = &f->trees[t];
    const float *values = window_row(&f->window, 0)->values;
    uint32_t room[LISTED_ROWS];
    uint32_t spill[LISTED_ROWS];
    growth g = {f, own, t, own->histories[leaf].old, spill};
    sprout s = list_rows(&f->window, t, room);
    s.leaf = leaf;
    s.most_leaves = f->most_leaves - own->tree.size + 1;
    uint32_t parent = find_parent(&own->tree, values, &s.depth);
    tree_split split;
    size_t below = divide(&g, s, &split);
    if (below == 0) {
        own->histories[leaf].wait = (uint32_t)s.count;
        return;
    }
    tree_split *above = &own->tree.splits[parent];
    above->branches[values[above->input] > above->threshold] = branch_out(&g, s, split, below);
    tree_mark(own, parent);
    f->served.trees[t] = own->tree;
}

void growth_add_row(forest *f, size_t t, uint32_t leaf) {
    growing_tree *own = &f->trees[t];
    tree_leaf *sums = &own->tree.leaves[leaf];
    leaf_history *history = &own->histories[leaf];
    kept_row *x = window_row(&f->window, 0);
    bool was_wrong = f->served.predicts_numbers || leaf_is_wrong(sums, x);
    x->earlier[t] = sums->weight > 0 ? history->newest : x->number;
    history->newest = x->number;
    history->wait -= history->wait > 0;
    leaf_add(f, sums, x);
    tree_mark(own, leaf);
    if (was_wrong && history->wait == 0 && own->tree.size < f->most_leaves)
        try_to_split(f, t, leaf);
}

/* A new tree leaves a third of its room for the leaves that will split later. */
void growth_replace(forest *f, size_t t, size_t rows, pace *p) {
    uint32_t *slots = window_scratch(&f->window);
    for (size_t i = 0; i < rows; i++)
        slots[i] = (uint32_t)window_slot(&f->window, rows - 1 - i);
    growing_tree grown = f->trees[SPARE];
    grown.tree.size = 1;
    growth g = {f, &grown, t, .spill = slots + rows, p};
    uint32_t root = grow(&g, (sprout){0, slots, rows, 0, f->most_leaves * 2 / 3});
    grown.tree.splits[0] = (tree_split){.threshold = INFINITY, {root, root}};
    f->trees[SPARE] = f->trees[t];
    f->trees[t] = grown;
    if (t < TREES)
        f->served.trees[t] = grown.tree;
}
