#include "proto/scoring/trees/copied_trees.h"

/* More than the largest forest_bytes gives a tree. */
enum { LARGEST_TREE = 1 << 20 };

typedef struct {
    tree_inputs inputs;
    const void *mix;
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
    size_t mixes = 0;
    if (!tree_inputs_unpack(&u->inputs, object_get(given, "inputs"), f) ||
        !read_elements(object_get(given, "mix"), "mix", sizeof(tree_mix), &u->mix, &mixes, f))
        return false;
    if (mixes != 1)
        return refuse(f, "the trees must have one mix");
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

bool copied_trees_prepare(copied_trees *c, const object *given, fault *f) {
    trees_update u;
    if (!read_update(given, &u, f))
        return false;
    if (u.inputs.count < c->served.inputs.count)
        return refuse(f, "the trees have lost inputs");
    for (size_t t = 0; t < TREES; t++) {
        for (const tree_part *part = u.parts[t]; part < u.parts[t] + u.part_counts[t]; part++)
            if (part->number >= u.sizes[t] ||
                !tree_split_is_sound(part->split, part->number, u.sizes[t], u.inputs.count))
                return refuse(f, "a tree has a split that leads nowhere");
        if (!make_room(c, t, size_max(u.sizes[t], 1)))
            return fail_memory(f);
    }
    return true;
}

void copied_trees_take(copied_trees *c, const object *given) {
    trees_update u;
    if (!read_update(given, &u, &(fault){0}))
        return;
    c->served.inputs = u.inputs;
    memcpy(&c->served.mix, u.mix, sizeof c->served.mix);
    for (size_t t = 0; t < TREES; t++) {
        tree *own = &c->served.trees[t];
        own->size = u.sizes[t];
        for (const tree_part *part = u.parts[t]; part < u.parts[t] + u.part_counts[t]; part++) {
            own->splits[part->number] = part->split;
            own->leaves[part->number] = part->leaf;
        }
    }
}

void copied_trees_fini(copied_trees *c) {
    for (size_t t = 0; t < TREES; t++) {
        buffer_fini(&c->splits[t]);
        buffer_fini(&c->leaves[t]);
    }
}
