/* A replica's copy of a forest: its linear part, and its trees, which the `trees` of each delta keep up.
 * docs/protocol.md has the fields. */
#include "proto/scoring/linear/copy.h"
#include "proto/scoring/trees/trees.h"

/* More than the largest forest_bytes gives a tree. */
enum { LARGEST_TREE = 1 << 20 };

typedef struct {
    linear_copy linear;
    tree_ensemble served;
    buffer splits[TREES]; /* these never shrink, so no branch that was once sound can lead outside them */
    buffer leaves[TREES];
} copied_trees;

typedef struct {
    tree_inputs inputs;
    span mix;
    size_t sizes[TREES];
    const tree_part *parts[TREES];
    size_t part_counts[TREES];
} trees_update;

static bool read_tree(const object *given, size_t t, trees_update *u, fault *f) {
    const object *pair = NULL;
    const void *parts = NULL;
    uint64_t size = 0;
    if (!read_tuple(given, "a tree", 2, &pair, f) ||
        !read_uint(&pair[0], "a tree's size", 0, LARGEST_TREE, &size, f))
        return false;
    if (!read_elements(&pair[1], "a tree's parts", sizeof(tree_part), &parts, &u->part_counts[t], f))
        return false;
    u->sizes[t] = size;
    u->parts[t] = parts;
    return true;
}

static bool read_update(const object *given, trees_update *u, fault *f) {
    const object *all = NULL;
    if (!tree_inputs_unpack(&u->inputs, object_get(given, "inputs"), f) ||
        !read_bytes(object_get(given, "mix"), "mix", sizeof(tree_mix), &u->mix, f))
        return false;
    bool ok = read_tuple(object_get(given, "changes"), "changes", TREES, &all, f);
    for (size_t t = 0; ok && t < TREES; t++)
        ok = read_tree(&all[t], t, u, f);
    return ok;
}

static bool make_room(copied_trees *c, size_t t, size_t size) {
    bool ok = buffer_grow_zeroed(&c->splits[t], size * sizeof(tree_split));
    ok = ok && buffer_grow_zeroed(&c->leaves[t], size * sizeof(tree_leaf));
    c->served.trees[t].splits = BUFFER_ITEMS(&c->splits[t], tree_split);
    c->served.trees[t].leaves = BUFFER_ITEMS(&c->leaves[t], tree_leaf);
    return ok;
}

/* Checks the update and makes room for it. It changes no score. */
static bool prepare(copied_trees *c, const trees_update *u, fault *f) {
    if (u->inputs.count < c->served.inputs.count)
        return refuse(f, "the trees have lost inputs");
    for (size_t t = 0; t < TREES; t++) {
        for (const tree_part *part = u->parts[t]; part < u->parts[t] + u->part_counts[t]; part++)
            if (part->number >= u->sizes[t] ||
                !tree_split_is_sound(part->split, part->number, u->sizes[t], u->inputs.count))
                return refuse(f, "a tree has a split that leads nowhere");
        if (!make_room(c, t, size_max(u->sizes[t], 1)))
            return fail_memory(f);
    }
    return true;
}

static bool apply(void *copy, copy_shape shape, const object *delta, fault *f) {
    copied_trees *c = copy;
    trees_update u;
    if (!read_update(object_get(delta, "trees"), &u, f) || !prepare(c, &u, f) ||
        !scorer_linear.apply(&c->linear, shape, delta, f))
        return false;

    c->served.predicts_numbers = c->linear.predicts_numbers;
    c->served.inputs = u.inputs;
    memcpy(&c->served.mix, u.mix.data, u.mix.size);
    for (size_t t = 0; t < TREES; t++) {
        tree *own = &c->served.trees[t];
        own->size = u.sizes[t];
        for (const tree_part *part = u.parts[t]; part < u.parts[t] + u.part_counts[t]; part++) {
            own->splits[part->number] = part->split;
            own->leaves[part->number] = part->leaf;
        }
    }
    return true;
}

static void fini(void *copy) {
    copied_trees *c = copy;
    for (size_t t = 0; t < TREES; t++)
        BUFFERS_DO(buffer_fini, &c->splits[t], &c->leaves[t]);
    scorer_linear.fini(&c->linear);
}

static bool score(const void *copy, const row *x, double *scores) {
    const copied_trees *c = copy;
    if (!scorer_linear.score(&c->linear, x, scores))
        return false;
    trees_score(&c->served, &c->linear.bounds, x, scores, c->linear.outputs);
    return true;
}

static bool fit_features(feature_settings *s, fault *f) {
    if (s->bits >= setting_bits.most)
        return refuse(f, "a forest's words take a bit more, so its bits can be %.0f at most",
                      setting_bits.most - 1);
    s->keeps_words_apart = true;
    return true;
}

const scorer scorer_trees = {
    .name = "trees",
    .fit_features = fit_features,
    .copy_bytes = sizeof(copied_trees),
    .apply = apply,
    .fini = fini,
    .score = score,
};
