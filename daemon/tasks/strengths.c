/* How much each feature moves a model's scores: its weight, times the spread of its values if the predictor
 * knows that. Use it only between messages. */
#include "daemon/tasks/estimator.h"

static feature_facts facts_of(const predictor *p, uint32_t position, size_t output) {
    return methods_of(p)->describe ? methods_of(p)->describe(p, position, output) : (feature_facts){0};
}

feature_strength strength_in_output(const weight_view *v, uint32_t position, size_t output) {
    double weight = weight_at(v, position, output);
    double spread = weight != 0 ? facts_of(v->predictor, position, output).spread : 0;
    return (feature_strength){fabs(weight) * (spread > 0 ? spread : 1), weight, (uint32_t)output};
}

/* A feature that speaks for one class speaks about as loudly against the others. The class that it is for
 * says more, so a weight against one counts for half in the choice. */
static double claim_of(feature_strength own) {
    return own.weight > 0 ? own.strength : own.strength / 2;
}

feature_strength strength_of(const weight_view *v, uint32_t position) {
    feature_strength best = {0};
    for (size_t k = 0; k < v->predictor->outputs; k++) {
        feature_strength own = strength_in_output(v, position, k);
        if (claim_of(own) > claim_of(best))
            best = own;
    }
    return best;
}

/* Nobody has counted the uses of the features that came before the limit. The predictor may know them, and
 * among equals the stronger stay. */
static void guess_uses(const weight_view *v, pace *pace) {
    const predictor *p = v->predictor;
    TABLE_EACH (position, &p->table, table_feature_work(&p->table), pace) {
        feature_strength own = strength_of(v, position);
        double count = p->outputs > 0 ? facts_of(p, position, own.output).count : 0;
        double bonus = own.strength < 1e9 ? own.strength / (1 + own.strength) : 1;
        table_uses(&p->table)[position] = (float)(fmax(count, 1) + bonus);
    }
}

bool estimator_limit_features(estimator *e, size_t most_features, resources r, fault *f) {
    table *t = &e->predictor.table;
    bool is_new = most_features > 0 && !table_has_limit(t);
    weight_view v = {0};
    /* The first view takes the memory, so that the second cannot fail once the table has changed. */
    bool ok = weight_view_begin(&v, &e->predictor) ? table_set_limit(t, most_features, r, f) : fail_memory(f);
    if (ok && is_new && weight_view_begin(&v, &e->predictor))
        guess_uses(&v, r.pace);
    buffer_fini(&v.room);
    if (ok && forgetting_is_due(t))
        forgetting_run(t, r.pace);
    e->features = (feature_count){0};
    return ok && table_tidy(t, r, f);
}
