/* A forest as checkpoints hold it, and as deltas carry it to replicas. */
#include "daemon/learn/forest/state.h"

enum { STORED_TREES = SCOUT + 1 };

static void pack_bytes(buffer *out, const void *data, size_t size) {
    pack_bin(out, (span){data, size});
}

static void pack_inputs_and_mix(const forest *f, fields *map) {
    pack_bytes(field(map, "inputs"), f->served.inputs.indices, f->served.inputs.count * sizeof(uint32_t));
    pack_bytes(field(map, "mix"), &f->served.mix, sizeof f->served.mix);
}

void forest_write(const forest *f, buffer *out) {
    const window *w = &f->window;
    fields map = fields_open(out);
    pack_inputs_and_mix(f, &map);
    pack_bytes(field(&map, "counts"), &f->counts, sizeof f->counts);
    pack_bytes(field(&map, "sums"), &f->sums, sizeof f->sums);
    char *rows = pack_bin_room(field(&map, "rows"), w->count * window_row_bytes(w));
    for (size_t i = 0; rows != NULL && i < w->count; i++)
        memcpy(rows + i * window_row_bytes(w), window_row(w, w->count - 1 - i), window_row_bytes(w));
    pack_array(field(&map, "trees"), STORED_TREES);
    for (const growing_tree *g = f->trees; g < f->trees + STORED_TREES; g++) {
        pack_array(out, 3);
        pack_bytes(out, g->tree.splits, g->tree.size * sizeof(tree_split));
        pack_bytes(out, g->tree.leaves, g->tree.size * sizeof(tree_leaf));
        pack_bytes(out, g->histories, g->tree.size * sizeof(leaf_history));
    }
}

size_t forest_written_bytes(const forest *f) {
    size_t bytes = sizeof *f + f->window.count * window_row_bytes(&f->window);
    for (size_t t = 0; t < STORED_TREES; t++)
        bytes += f->trees[t].tree.size * (sizeof(tree_split) + sizeof(tree_leaf) + sizeof(leaf_history));
    return bytes;
}

static bool read_exactly(const object *bin, const char *name, void *room, size_t size, fault *why) {
    span bytes;
    if (!read_bytes(bin, name, size, &bytes, why))
        return false;
    memcpy(room, bytes.data, size);
    return true;
}

static bool read_tree(const forest *f, const object *stored, growing_tree *g, fault *why) {
    const object *parts = NULL;
    const void *splits = NULL;
    size_t size = 0;
    if (!read_tuple(stored, "a tree", 3, &parts, why) ||
        !read_elements(&parts[0], "splits", sizeof(tree_split), &splits, &size, why))
        return false;
    if (size == 0 || size > f->most_leaves)
        return refuse(why, "a tree cannot have %zu leaves", size);
    g->tree.size = size;
    memcpy(g->tree.splits, splits, size * sizeof(tree_split));
    for (size_t number = 0; number < size; number++)
        if (!tree_split_is_sound(g->tree.splits[number], number, size, f->served.inputs.count))
            return refuse(why, "a tree has a split that leads nowhere");
    return read_exactly(&parts[1], "leaves", g->tree.leaves, size * sizeof(tree_leaf), why) &&
           read_exactly(&parts[2], "histories", g->histories, size * sizeof(leaf_history), why);
}

static bool read_rows(forest *f, const object *stored, fault *why) {
    window *w = &f->window;
    const void *rows = NULL;
    size_t count = 0;
    window_start(w, w->memory, w->bytes);
    window_widen(w, f->served.inputs.count);
    if (!read_elements(stored, "rows", window_row_bytes(w), &rows, &count, why))
        return false;
    if (count > w->capacity)
        return refuse(why, "%zu rows do not fit in forest_bytes", count);
    for (size_t i = 0; i < count; i++) {
        kept_row *x =
            memcpy(window_add(w), (const char *)rows + i * window_row_bytes(w), window_row_bytes(w));
        if (!f->served.predicts_numbers && !(x->target >= 0 && x->target < MAX_CLASSES))
            return refuse(why, "a row has no class");
    }
    return true;
}

static bool leaf_is_finite(const tree_leaf *leaf) {
    return isfinite(leaf->weight) && floats_are_finite(leaf->sums, sizeof leaf->sums);
}

static bool is_finite(const forest *f) {
    bool finite =
        doubles_are_finite(&f->sums, sizeof f->sums) && doubles_are_finite(&f->served.mix, sizeof(tree_mix));
    for (const growing_tree *g = f->trees; g < f->trees + STORED_TREES; g++)
        for (size_t number = 0; number < g->tree.size; number++)
            finite &= leaf_is_finite(&g->tree.leaves[number]) && leaf_is_finite(&g->histories[number].old);
    for (size_t age = 0; age < f->window.count; age++) {
        const kept_row *x = window_row(&f->window, age);
        finite &=
            floats_are_finite((const float[]){x->target, x->linear, x->weight, x->loss}, 4 * sizeof(float));
        finite &= floats_are_finite(x->values, f->window.width * sizeof(float));
    }
    return finite;
}

static bool read_parts(forest *f, const object *stored, fault *why) {
    const object *trees = NULL;
    if (!tree_inputs_unpack(&f->served.inputs, object_get(stored, "inputs"), why) ||
        !read_exactly(object_get(stored, "mix"), "mix", &f->served.mix, sizeof f->served.mix, why))
        return false;
    if (!read_exactly(object_get(stored, "counts"), "counts", &f->counts, sizeof f->counts, why) ||
        !read_exactly(object_get(stored, "sums"), "sums", &f->sums, sizeof f->sums, why))
        return false;
    f->counts.outdated_trees = size_min(f->counts.outdated_trees, TREES);
    if (!read_rows(f, object_get(stored, "rows"), why) ||
        !read_tuple(object_get(stored, "trees"), "trees", STORED_TREES, &trees, why))
        return false;
    for (size_t t = 0; t < STORED_TREES; t++) {
        if (!read_tree(f, &trees[t], &f->trees[t], why))
            return false;
        if (t < TREES)
            f->served.trees[t] = f->trees[t].tree;
    }
    return true;
}

bool forest_read(forest *f, const object *stored, bool is_foreign, resources r, fault *why) {
    if (!forest_reserve(f, r, why))
        return false;
    if (!read_parts(f, stored, why))
        return fail_at(why, "forest: ");
    return !is_foreign || is_finite(f) || refuse(why, "forest holds a number that is not finite");
}

static bool has_changed(const growing_tree *g, size_t number) {
    return g->changed[number / 64] >> number % 64 & 1;
}

static void write_changes(const growing_tree *g, bool whole, buffer *out) {
    size_t count = 0;
    for (size_t number = 0; number < g->tree.size; number++)
        count += whole || has_changed(g, number);
    pack_array(out, 2);
    pack_uint(out, g->tree.size);
    tree_part *part = pack_bin_room(out, count * sizeof *part);
    for (size_t number = 0; part != NULL && number < g->tree.size; number++)
        if (whole || has_changed(g, number))
            *part++ = (tree_part){(uint32_t)number, g->tree.splits[number], g->tree.leaves[number]};
}

void forest_write_served(const forest *f, bool whole, buffer *out) {
    fields map = fields_open(out);
    pack_inputs_and_mix(f, &map);
    pack_array(field(&map, "changes"), TREES);
    for (size_t t = 0; t < TREES; t++)
        write_changes(&f->trees[t], whole, out);
}

size_t forest_served_bytes(const forest *f) {
    size_t bytes = sizeof f->served;
    for (size_t t = 0; t < TREES; t++)
        bytes += f->trees[t].tree.size * sizeof(tree_part);
    return bytes;
}

void forest_forget_changes(forest *f) {
    for (growing_tree *g = f->trees; g < f->trees + TREES; g++)
        if (g->tree.size > 0)
            memset(g->changed, 0, f->most_leaves / 8);
}
