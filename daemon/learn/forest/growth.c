/* Growing trees. One routine turns a leaf and its rows into a subtree. It serves a leaf that has just been
 * wrong, with its last few rows, and the root of a new tree, with the whole window. */
#include "daemon/learn/forest/state.h"

enum {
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

static size_t fewest_to_split(const forest *f) {
    return f->served.predicts_numbers ? FEWEST_OF_NUMBERS : FEWEST_OF_CLASSES;
}

/* A number is never exactly right, so its leaves split by size alone. */
static uint32_t rows_to_wait(const forest *f, size_t count) {
    size_t wanted = f->served.predicts_numbers ? WAIT_OF_NUMBERS : FEWEST_OF_CLASSES;
    return (uint32_t)(wanted - size_min(wanted, count));
}

static void fill_leaf(const forest *f, const growth *g, sprout s) {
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
static size_t partition(const forest *f, const growth *g, sprout s, const tree_split *split) {
    const window w = f->window;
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

/* Splits the sprout into two that wait, or is false if it stays as it is. The side below keeps the leaf's
 * number, and grows first. Each side may have leaves in proportion to its rows, and the second also gets
 * those that the first has not used. */
static bool branch_out(forest *f, growth *g, sprout s) {
    tree *t = &g->tree->tree;
    size_t most_leaves = s.size_limit - t->size + 1;
    tree_split split;
    if (s.count < fewest_to_split(f) || most_leaves < 2 || s.depth >= DEEPEST ||
        !splitting_choose(f, s.slots, s.count, &split))
        return false;
    size_t below = partition(f, g, s, &split);
    if (below == 0 || below == s.count)
        return false;

    uint32_t number = (uint32_t)t->size++;
    size_t share = size_min(size_max(most_leaves * below / s.count, 1), most_leaves - 1);
    t->splits[number] = split;
    *s.branch = number | TO_SPLIT;
    uint32_t *branches = t->splits[number].branches;
    g->sprouts[g->waiting++] =
        (sprout){number, s.slots + below, s.count - below, s.depth + 1, s.size_limit, &branches[1]};
    g->sprouts[g->waiting++] =
        (sprout){s.leaf, s.slots, below, s.depth + 1, t->size + share - 1, &branches[0]};
    return true;
}

/* Returns the work. */
static size_t grow_next_sprout(forest *f, growth *g) {
    sprout s = g->sprouts[--g->waiting];
    if (!branch_out(f, g, s)) {
        fill_leaf(f, g, s);
        *s.branch = s.leaf;
    }
    return WORK_PER_SPLIT + 4 * s.count;
}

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

static growth *begin_growth(forest *f, growing_tree *own, size_t list, tree_leaf old, uint32_t *spill) {
    growth *g = &f->growth;
    g->tree = own;
    g->list = list;
    g->old = old;
    g->spill = spill;
    return g;
}

/* A leaf that finds no split waits a while, since its rows may all be alike. */
static void try_to_split(forest *f, size_t t, uint32_t leaf) {
    growing_tree *own = &f->trees[t];
    const float *values = window_row(&f->window, 0)->values;
    uint32_t room[LISTED_ROWS];
    uint32_t spill[LISTED_ROWS];
    growth *g = begin_growth(f, own, t, own->histories[leaf].old, spill);
    sprout s = list_rows(&f->window, t, room);
    uint32_t parent = find_parent(&own->tree, values, &s.depth);
    tree_split *above = &own->tree.splits[parent];
    s.leaf = leaf;
    s.size_limit = f->most_leaves;
    s.branch = &above->branches[values[above->input] > above->threshold];
    if (!branch_out(f, g, s)) {
        own->histories[leaf].wait = (uint32_t)s.count;
        return;
    }

    while (g->waiting > 0)
        grow_next_sprout(f, g);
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
void growth_begin_replacement(forest *f, size_t t, size_t rows) {
    uint32_t *slots = window_scratch(&f->window);
    for (size_t i = 0; i < rows; i++)
        slots[i] = (uint32_t)window_slot(&f->window, rows - 1 - i);

    tree *spare = &f->trees[SPARE].tree;
    spare->size = 1;
    spare->splits[0] = (tree_split){.threshold = INFINITY};
    growth *g = begin_growth(f, &f->trees[SPARE], t, (tree_leaf){0}, slots + rows);
    g->sprouts[g->waiting++] = (sprout){0, slots, rows, 0, f->most_leaves * 2 / 3, spare->splits[0].branches};
}

size_t growth_continue_replacement(forest *f) {
    size_t work = grow_next_sprout(f, &f->growth);
    if (f->growth.waiting > 0)
        return work;

    size_t t = f->growth.list;
    uint32_t *to_root = f->trees[SPARE].tree.splits[0].branches;
    to_root[1] = to_root[0];
    SWAP(f->trees[SPARE], f->trees[t]);
    if (t < TREES)
        f->served.trees[t] = f->trees[t].tree;
    return work;
}
