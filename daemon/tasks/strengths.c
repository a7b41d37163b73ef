#include "daemon/tasks/strengths.h"

#include "daemon/table/forgetting.h"

bool strengths_begin(strengths *s, const estimator *e) {
    size_t columns = estimator_columns(e);
    s->estimator = e;
    buffer_clear(&s->scorers);
    buffer_clear(&s->servings);
    scorer *scorers = buffer_extend(&s->scorers, columns * sizeof *scorers);
    serving *servings = buffer_extend(&s->servings, columns * sizeof *servings);
    if (scorers == NULL || servings == NULL)
        return false;
    for (size_t k = 0; k < columns; k++)
        scorers[k] = estimator_scorer(e, k, &servings[k]);
    return true;
}

void strengths_fini(strengths *s) {
    buffer_fini(&s->scorers);
    buffer_fini(&s->servings);
}

static feature_facts facts_of(const estimator *e, uint32_t position, size_t column_index) {
    if (e->learner->describe == NULL)
        return (feature_facts){.spread = 1};
    return e->learner->describe((double *)table_cell(&e->table, column_index, 0) +
                                position * e->learner->slots);
}

feature_strength strength_in_column(const strengths *s, uint32_t position, size_t column_index) {
    double weight = scorer_weight(strengths_scorer(s, column_index), position);
    double spread = weight != 0 ? facts_of(s->estimator, position, column_index).spread : 0;
    return (feature_strength){fabs(weight) * (spread > 0 ? spread : 1), weight, position,
                              (uint32_t)column_index};
}

feature_strength strength_of(const strengths *s, uint32_t position) {
    feature_strength best = {.position = position};
    for (size_t k = 0; k < estimator_columns(s->estimator); k++) {
        feature_strength own = strength_in_column(s, position, k);
        if (own.strength > best.strength)
            best = own;
    }
    return best;
}

/* Nobody has counted the uses of the features that came before the limit. The learner may know them, and
 * among equals the stronger stay. */
static void guess_uses(const strengths *s, pace *p) {
    const estimator *e = s->estimator;
    for (uint32_t position = 0; position < table_used(&e->table); position++) {
        feature_strength own = strength_of(s, position);
        double count = estimator_columns(e) > 0 ? facts_of(e, position, own.column).count : 0;
        double bonus = own.strength < 1e9 ? own.strength / (1 + own.strength) : 1;
        table_uses(&e->table)[position] = (float)(fmax(count, 1) + bonus);
        pace_spend(p, table_feature_work(&e->table));
    }
}

bool estimator_limit_features(estimator *e, size_t most_features, resources r, fault *f) {
    table *t = &e->table;
    bool is_new = most_features > 0 && !table_has_limit(t);
    strengths s = {0};
    /* The first call takes the memory, so that the second cannot fail once the table has changed. */
    bool ok = strengths_begin(&s, e) ? table_set_limit(t, most_features, r, f) : fail_memory(f);
    if (ok && is_new && strengths_begin(&s, e))
        guess_uses(&s, r.pace);
    strengths_fini(&s);
    if (ok && forgetting_is_due(t))
        forgetting_run(t, r.pace);
    e->features = (feature_count){0};
    return ok && table_tidy(t, r, f);
}
