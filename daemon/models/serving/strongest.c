/* The features that move a model's scores most. */
#include "daemon/models/model.h"

#include <stdlib.h>

typedef struct {
    feature_strength found;
    uint32_t index;
    span name;
} ranked_feature;

/* Among equals, one that has a name is of more use. */
static int strongest_first(const void *left, const void *right) {
    const ranked_feature *a = left;
    const ranked_feature *b = right;
    if (a->found.strength != b->found.strength)
        return a->found.strength > b->found.strength ? -1 : 1;
    if ((a->name.size > 0) != (b->name.size > 0))
        return a->name.size > 0 ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

/* With SIZE_MAX for the class, a feature counts for or against any. Otherwise it counts only if it speaks for
 * that one. A binary model's weights are those of its positive class. */
static feature_strength strength_for(const strengths *s, uint32_t position, size_t wanted_class) {
    bool binary = classes_are_binary(s->estimator->classes);
    if (wanted_class == SIZE_MAX)
        return strength_of(s, position);
    feature_strength found = strength_in_column(s, position, binary ? 0 : wanted_class);
    if (binary && wanted_class == 0)
        found.weight = -found.weight;
    if (found.weight < 0)
        found.strength = 0;
    return found;
}

/* What a forest's trees add to the strengths, and the share of the linear ones that its mix lets through. */
typedef struct {
    const tree_ensemble *trees; /* NULL unless there are any that serve */
    double linear_share;
    double effects[MOST_INPUTS];
} tree_strengths;

/* The trees' effects are on no one class. */
static void measure_trees(const estimator *e, size_t wanted_class, pace *p, tree_strengths *out) {
    const tree_ensemble *trees = estimator_trees(e);
    out->trees = trees != NULL && trees->mix.is_used != 0 && wanted_class == SIZE_MAX ? trees : NULL;
    if (out->trees == NULL)
        return;
    out->linear_share = trees->predicts_numbers ? 1 - trees->mix.weights[0] : trees->mix.weights[0];
    forest_measure_inputs(e->forest, estimator_columns(e), p, out->effects);
}

static double strength_with_trees(const tree_strengths *t, uint32_t index, double linear) {
    size_t input = tree_inputs_find(&t->trees->inputs, index);
    return t->linear_share * linear + (input != NO_INPUT ? t->effects[input] : 0);
}

/* The list has room for twice `most`. Whenever it is full it is cut in half, and the bar rises. */
static size_t find_strongest(const model *m, const strengths *s, size_t wanted_class, size_t most,
                             ranked_feature *list, pace *p) {
    const table *t = &m->estimator.table;
    size_t count = 0;
    double bar = 0;
    tree_strengths trees;
    measure_trees(&m->estimator, wanted_class, p, &trees);
    for (uint32_t position = 0; position < table_used(t); position++) {
        feature_strength found = strength_for(s, position, wanted_class);
        if (trees.trees != NULL)
            found.strength = strength_with_trees(&trees, table_index(t, position), found.strength);
        pace_spend(p, table_feature_work(t));
        if (!(found.strength > 0 && found.strength >= bar))
            continue;
        uint32_t index = table_index(t, position);
        if (settings_choose_actions(&m->settings) && band_of(index, m->estimator.bits) == BAND_TRIES)
            continue;
        list[count++] = (ranked_feature){found, index, names_find(&m->names, index)};
        if (count < 2 * most)
            continue;
        qsort(list, count, sizeof *list, strongest_first);
        count = most;
        bar = list[most - 1].found.strength;
    }
    qsort(list, count, sizeof *list, strongest_first);
    return size_min(count, most);
}

static void pack_feature(const classes *all, const ranked_feature *r, size_t wanted_class, buffer *out) {
    size_t own_class = classes_are_binary(all) ? wanted_class != 0 : r->found.column;
    fields map = fields_open(out);
    if (r->name.size > 0)
        pack_text(field(&map, "feature"), r->name);
    else
        pack_uint(field(&map, "feature"), r->index);
    pack_double(field(&map, "weight"), r->found.weight);
    pack_double(field(&map, "strength"), r->found.strength);
    if (!classes_are_numbers(all))
        label_pack(field(&map, "class"), classes_label(all, own_class));
}

bool model_report_features(const model *m, feature_query query, pace *p, fields *out, fault *f) {
    const label *wanted = query.wanted;
    size_t most = query.most;
    const classes *all = &m->settings.classes;
    size_t wanted_class = wanted ? classes_find_spelt(all, wanted) : SIZE_MAX;
    if (wanted_class == classes_count(all))
        return fail(f, FAULT_NOT_FOUND, "the model has no class %s; stats lists them",
                    label_quote(wanted).text);
    strengths s = {0};
    ranked_feature *list = malloc(2 * most * sizeof *list);
    bool ok = list != NULL && strengths_begin(&s, &m->estimator);
    size_t count = ok ? find_strongest(m, &s, wanted_class, most, list, p) : 0;
    pack_array(field(out, "features"), count);
    for (size_t i = 0; i < count; i++) {
        if (!query.with_names)
            list[i].name.size = 0;
        pack_feature(all, &list[i], wanted_class, out->out);
    }
    strengths_fini(&s);
    free(list);
    return ok || fail_memory(f);
}
