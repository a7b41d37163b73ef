/* The weights that predict, with all laziness worked out, so that a reader needs to know no learner. */
#include "daemon/models/model.h"

/* Fills `weights` for each position, and keeps only the features that have one. They become their indices. */
static size_t serve_features(const model *m, const scorer *scorers, uint32_t *positions, size_t count,
                             double *weights, pace *p) {
    const table *t = &m->estimator.table;
    size_t columns = model_columns(m);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        bool any = false;
        for (size_t k = 0; k < columns; k++) {
            weights[kept * columns + k] = scorer_weight(&scorers[k], positions[i]);
            any |= weights[kept * columns + k] != 0;
        }
        positions[kept] = table_index(t, positions[i]);
        kept += any;
        pace_spend(p, table_feature_work(t));
    }
    return kept;
}

static bool pack_weights(const model *m, const scorer *scorers, buffer *positions, pace *p, fields *out,
                         fault *f) {
    size_t count = BUFFER_COUNT(positions, uint32_t);
    size_t feature_bytes = model_columns(m) * sizeof(double);
    if (count * feature_bytes > UINT32_MAX)
        return fail(f, FAULT_TOO_LARGE, "the weights are over a snapshot's limit of 4 GiB; export the model");
    double *weights = malloc(count * feature_bytes + 1);
    if (weights == NULL)
        return fail_memory(f);
    count = serve_features(m, scorers, BUFFER_ITEMS(positions, uint32_t), count, weights, p);
    pack_bin(field(out, "indices"), (span){buffer_span(positions).data, count * sizeof(uint32_t)});
    pack_bin(field(out, "weights"), (span){(const char *)weights, count * feature_bytes});
    free(weights);
    return !out->out->failed || fail_memory(f);
}

bool model_snapshot(const model *m, pace *p, fields *out, fault *f) {
    pack_uint(field(out, "examples"), m->estimator.examples);
    pack_uint(field(out, "mistakes"), m->estimator.mistakes);
    settings_report(&m->settings, out);
    buffer served = {0};
    buffer scorers = {0};
    buffer positions = {0};
    bool ok = buffer_reserve(&served, model_columns(m) * sizeof(serving));
    pack_array(field(out, "bias"), model_columns(m));
    for (size_t k = 0; ok && k < model_columns(m); k++) {
        scorer s = estimator_scorer(&m->estimator, k, &BUFFER_ITEMS(&served, serving)[k]);
        pack_double(out->out, scorer_bias(&s));
        ok = buffer_append(&scorers, &s, sizeof s);
    }
    table_list_by_index(&m->estimator.table, &positions);
    if (ok && !positions.failed)
        ok = pack_weights(m, BUFFER_ITEMS(&scorers, scorer), &positions, p, out, f);
    else
        ok = fail_memory(f);
    buffer_fini(&positions);
    buffer_fini(&scorers);
    buffer_fini(&served);
    return ok;
}

/* Each weight is held twice for a while, and each feature has its index in the list, the sort and the result.
 */
size_t model_snapshot_bytes(const model *m) {
    const table *t = &m->estimator.table;
    size_t values = size_max(2, m->settings.learner->terms) * table_columns(t);
    return table_used(t) * (values * sizeof(double) + (t->direct ? 8 : 24)) + model_served_tree_bytes(m);
}
