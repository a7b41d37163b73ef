/* What follows for a forest when classes are merged or removed. */
#include "daemon/learn/forest/state.h"

static bool is_kept(const class_moves *m, size_t class_index) {
    return class_index < m->before && m->destinations[class_index] < m->after;
}

static tree_leaf moved_leaf(const tree_leaf *leaf, const class_moves *m) {
    tree_leaf moved = {0};
    for (size_t j = 0; j < LEAF_CLASSES; j++) {
        if (!is_kept(m, leaf->classes[j]) || leaf->sums[j] == 0)
            continue;
        moved.weight += leaf->sums[j];
        leaf_add_class(&moved, (uint16_t)m->destinations[leaf->classes[j]], leaf->sums[j]);
    }
    return moved;
}

/* The row of a class that is removed stays in its leaves' lists, and weighs nothing. */
void forest_move_classes(forest *f, const class_moves *m) {
    for (growing_tree *g = f->trees; g <= f->trees + SCOUT; g++) {
        for (size_t number = 0; number < g->tree.size; number++) {
            g->tree.leaves[number] = moved_leaf(&g->tree.leaves[number], m);
            g->histories[number].old = moved_leaf(&g->histories[number].old, m);
            tree_mark(g, number);
        }
    }
    for (size_t age = 0; age < f->window.count; age++) {
        kept_row *x = window_row(&f->window, age);
        bool stays = is_kept(m, (size_t)x->target);
        x->weight = stays ? x->weight : 0;
        x->target = stays ? (float)m->destinations[(size_t)x->target] : 0;
    }
    stacking_loosen(f);
    /* The one score of two classes is the second's less the first's, and their votes add up to 1. */
    double *weights = f->served.mix.weights;
    if (m->turns_binary)
        memcpy(weights, (double[]){weights[0], 2 * weights[1], 0, 2 * weights[3]},
               sizeof f->served.mix.weights);
}
