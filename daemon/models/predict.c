#include "daemon/models/model.h"
#include "proto/scoring/explain.h"

typedef struct {
    const estimator *estimator;
    forest_question question; /* of which a linear model needs only the column */
} explained_score;

static double weight_of(void *context, uint32_t feature_index) {
    const explained_score *s = context;
    return estimator_weight(s->estimator, s->question.column, feature_index);
}

static double contribution_of(void *context, uint32_t feature_index, double value) {
    const explained_score *s = context;
    return forest_contribution(s->estimator->forest, &s->question, feature_index, value,
                               weight_of(context, feature_index));
}

static void ask_forest(explained_score *s, const row *x, const row *positions) {
    serving served;
    scorer linear = estimator_scorer(s->estimator, s->question.column, &served);
    s->question.linear = estimator_score(s->estimator, &linear, positions);
    tree_inputs_read(&estimator_trees(s->estimator)->inputs, x, s->question.values);
}

static size_t explaining_work(const estimator *e, size_t features) {
    enum { WORK_PER_FEATURE = 256 };
    return e->forest ? forest_explaining_work(features) : features * WORK_PER_FEATURE;
}

static bool pack_explanations(const estimator *e, const batch *b, size_t most, workspace *w, buffer *out) {
    size_t columns = estimator_served_columns(e);
    explained_score chosen = {e, {.columns = columns}};
    weight_source source = {weight_of, &chosen, e->forest ? contribution_of : NULL};
    pack_array(out, b->count);
    for (size_t i = 0; i < b->count; i++) {
        if (columns == 0) {
            pack_array(out, 0);
            continue;
        }
        chosen.question.column =
            e->task->explained_column(BUFFER_ITEMS(&w->scores, double) + i * columns, columns);
        if (e->forest != NULL)
            ask_forest(&chosen, &b->rows[i], &w->placement.rows[i]);
        if (!explain_example(&b->maker, i, source, most, out))
            return false;
        pace_spend(w->resources.pace, explaining_work(e, b->rows[i].count));
    }
    return true;
}

bool model_predict(const model *m, const batch *b, prediction_extras extras, workspace *w, fields *reply,
                   fault *f) {
    const estimator *e = &m->estimator;
    if (extras.explained > 0 && e->task->explained_column == NULL)
        return refuse(f,
                      "a model that chooses explains no single answer; features lists what it has learned");
    if (extras.explained > 0 && e->forest != NULL &&
        !pace_allows(w->resources.pace, explaining_work(e, b->nonzeros), f))
        return false;
    if (!e->task->predict(e, b, extras.top, w, reply, f))
        return false;
    pack_uint(field(reply, "version"), m->version);
    bool ok =
        extras.explained == 0 || pack_explanations(e, b, extras.explained, w, field(reply, "explanations"));
    return (ok && !reply->out->failed) || fail_memory(f);
}
