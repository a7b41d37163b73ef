/* The features that move a model's scores most. */
#include "daemon/models/model.h"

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
static feature_strength strength_for(const weight_view *v, uint32_t position, size_t wanted_class,
                                     size_t *work) {
    const predictor *p = v->predictor;
    if (wanted_class == SIZE_MAX) {
        feature_strength found = strength_of(v, position);
        if (methods_of(p)->strength != NULL)
            found.strength =
                methods_of(p)->strength(p, table_index(&p->table, position), found.strength, work);
        return found;
    }
    feature_strength found = strength_in_output(v, position, p->is_binary ? 0 : wanted_class);
    if (p->is_binary && wanted_class == 0)
        found.weight = -found.weight;
    if (found.weight < 0)
        found.strength = 0;
    return found;
}

/* The list has room for twice `most`. Whenever it is full it is cut in half, and the bar rises. */
static size_t find_strongest(const model *m, const weight_view *v, size_t wanted_class, size_t most,
                             ranked_feature *list, pace *p) {
    const table *t = model_table(m);
    const offer_methods *offers = m->estimator.task->offers;
    size_t count = 0;
    size_t work = 0;
    double bar = 0;
    TABLE_EACH (position, t, work, p) {
        work = table_feature_work(t);
        feature_strength found = strength_for(v, position, wanted_class, &work);
        if (!(found.strength > 0 && found.strength >= bar))
            continue;
        uint32_t index = table_index(t, position);
        if (offers != NULL && offers->is_counter(&m->estimator, index))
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
    size_t own_class = classes_are_binary(all) ? wanted_class != 0 : r->found.output;
    fields map = fields_open(out);
    if (r->name.size > 0)
        pack_text(field(&map, "feature"), r->name);
    else
        pack_uint(field(&map, "feature"), r->index);
    pack_double(field(&map, "weight"), r->found.weight);
    pack_double(field(&map, "strength"), r->found.strength);
    if (classes_count(all) > 0)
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
    SCOPED(weight_view_fini) weight_view v = {0};
    ranked_feature *list = malloc(2 * most * sizeof *list);
    bool ok = list != NULL && weight_view_begin(&v, &m->estimator.predictor);
    size_t count = ok ? find_strongest(m, &v, wanted_class, most, list, p) : 0;
    scoped_buffer gaps = {0};
    model_name_gaps(m, &gaps);
    pack_array(field(out, "features"), count);
    for (size_t i = 0; i < count; i++) {
        BUFFER_EACH (const named_gap, gap, &gaps)
            if (gap->index == list[i].index)
                list[i].name = span_of(gap->name);
        if (!query.with_names)
            list[i].name.size = 0;
        pack_feature(all, &list[i], wanted_class, out->out);
    }

    free(list);
    return ok || fail_memory(f);
}
