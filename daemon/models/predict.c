#include "daemon/models/model.h"
#include "proto/scoring/explain.h"

typedef struct {
    const estimator *estimator;
    size_t index;
} explained_column;

static double weight_of(const void *context, uint32_t feature_index) {
    const explained_column *c = context;
    return estimator_weight(c->estimator, c->index, feature_index);
}

static bool pack_explanations(const estimator *e, const batch *b, size_t most, workspace *w, buffer *out) {
    enum { WORK_PER_FEATURE = 256 };
    size_t columns = estimator_served_columns(e);
    pack_array(out, b->count);
    for (size_t i = 0; i < b->count; i++) {
        if (columns == 0) {
            pack_array(out, 0);
            continue;
        }
        const double *scores = BUFFER_ITEMS(&w->scores, double) + i * columns;
        explained_column chosen = {e, e->task->explained_column(scores, columns)};
        if (!explain_example(&b->maker, i, (weight_source){weight_of, &chosen}, most, out))
            return false;
        pace_spend(w->resources.pace, b->rows[i].count * WORK_PER_FEATURE);
    }
    return true;
}

bool model_predict(const model *m, const batch *b, prediction_extras extras, workspace *w, fields *reply,
                   fault *f) {
    const estimator *e = &m->estimator;
    if (!e->task->predict(e, b, extras.top, w, reply, f))
        return false;
    pack_uint(field(reply, "version"), m->version);
    bool ok =
        extras.explained == 0 || pack_explanations(e, b, extras.explained, w, field(reply, "explanations"));
    return (ok && !reply->out->failed) || fail_memory(f);
}
