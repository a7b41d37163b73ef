/* The weights that predict, with all laziness worked out, so that a reader needs to know no algorithm. */
#include "daemon/models/model.h"

/* Fills `weights` for each position, and keeps only the features that have one. They become their indices. */
static size_t serve_features(const weight_view *v, uint32_t *positions, size_t count, double *weights,
                             pace *p) {
    const table *t = &v->predictor->table;
    size_t outputs = v->predictor->outputs;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        bool any = false;
        for (size_t k = 0; k < outputs; k++) {
            weights[kept * outputs + k] = weight_at(v, positions[i], k);
            any |= weights[kept * outputs + k] != 0;
        }
        positions[kept] = table_index(t, positions[i]);
        kept += any;
        pace_spend(p, table_feature_work(t));
    }
    return kept;
}

static bool pack_weights(const weight_view *v, buffer *positions, pace *p, fields *out, fault *f) {
    size_t count = BUFFER_COUNT(positions, uint32_t);
    size_t feature_bytes = v->predictor->outputs * sizeof(double);
    if (count * feature_bytes > UINT32_MAX)
        return fail(f, FAULT_TOO_LARGE, "the weights are over a snapshot's limit of 4 GiB; export the model");
    double *weights = malloc(count * feature_bytes + 1);
    if (weights == NULL)
        return fail_memory(f);
    count = serve_features(v, BUFFER_ITEMS(positions, uint32_t), count, weights, p);
    pack_bin(field(out, "indices"), (span){buffer_span(positions).data, count * sizeof(uint32_t)});
    pack_bin(field(out, "weights"), (span){(const char *)weights, count * feature_bytes});
    free(weights);
    return !out->out->failed || fail_memory(f);
}

bool model_snapshot(const model *m, pace *p, fields *out, fault *f) {
    pack_uint(field(out, "examples"), m->estimator.examples);
    pack_uint(field(out, "mistakes"), m->estimator.mistakes);
    settings_report(&m->settings, out);
    model_pack_reading(m, out);
    SCOPED(weight_view_fini) weight_view v = {0};
    scoped_buffer positions = {0};
    table_list_by_index(model_table(m), &positions);
    if (positions.failed || !weight_view_begin(&v, &m->estimator.predictor))
        return fail_memory(f);
    pack_array(field(out, "bias"), model_outputs(m));
    for (size_t k = 0; k < model_outputs(m); k++)
        pack_double(out->out, weight_at(&v, BIAS_POSITION, k));
    return pack_weights(&v, &positions, p, out, f);
}

/* Each weight is held twice for a while, and each index is in the list, the sort and the result. */
size_t model_snapshot_bytes(const model *m) {
    const table *t = model_table(m);
    predictor_sizes sizes = model_sizes(m);
    size_t each = size_max(2 * model_outputs(m) * sizeof(double), sizes.served_bytes_per_feature);
    return table_used(t) * (each + (t->direct ? 8 : 24)) + sizes.served_bytes;
}
