#include "daemon/models/model.h"
#include "proto/scoring/explain.h"

typedef struct {
    const model *model;
    size_t column;
} explained_column;

static double weight_of(const void *context, uint32_t index) {
    const explained_column *c = context;
    return model_weight(c->model, c->column, index);
}

static bool pack_explanations(const model *m, const batch *b, const double *scores, size_t most,
                              buffer *out) {
    size_t columns = model_columns(m);
    pack_array(out, b->count);
    for (size_t i = 0; i < b->count; i++) {
        explained_column winner = {m, class_picked(scores + i * columns, columns, false)};
        if (columns == 0)
            pack_array(out, 0);
        else if (!explain_example(&b->maker, i, (weight_source){weight_of, &winner}, most, out))
            return false;
    }
    return true;
}

static void score_rows(const model *m, const row *rows, size_t count, double *scores) {
    for (size_t k = 0; k < model_columns(m); k++) {
        serving served;
        scorer s = model_scorer(m, k, &served);
        for (size_t i = 0; i < count; i++)
            scores[i * model_columns(m) + k] = scorer_score(&s, &rows[i]);
    }
}

bool model_predict(const model *m, const batch *b, size_t explained, workspace *w, fields *reply, fault *f) {
    if (!check_work(b, model_columns(m), f) || !table_find(&m->table, batch_rows(b), &w->placement, f))
        return false;
    buffer_clear(&w->scores);
    double *scores = buffer_extend(&w->scores, b->count * model_columns(m) * sizeof *scores);
    if (scores == NULL)
        return fail_memory(f);
    score_rows(m, w->placement.rows, b->count, scores);
    verdict_pack(&(verdict){&m->settings.classes, scores, b->count, m->settings.learner->gives_probabilities},
                 reply);
    pack_uint(field(reply, "version"), m->version);
    bool ok = explained == 0 || pack_explanations(m, b, scores, explained, field(reply, "explanations"));
    return (ok && !reply->out->failed) || fail_memory(f);
}
