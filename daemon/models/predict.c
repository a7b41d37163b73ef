#include "daemon/models/model.h"

static bool pack_explanations(const model *m, const batch *b, const double *scores, size_t most,
                              buffer *out) {
    size_t columns = model_columns(m);
    pack_array(out, b->count);
    for (size_t i = 0; i < b->count; i++) {
        if (columns == 0)
            pack_array(out, 0);
        else if (!explain_example(m, b, i, class_picked(scores + i * columns, columns, false), most, out))
            return false;
    }
    return true;
}

static void score_rows(const model *m, const row *rows, size_t count, double *scores) {
    column c = model_column(m);
    for (size_t k = 0; k < model_columns(m); k++) {
        model_select(m, k, &c);
        bool held = model_holds_back(m, k);
        for (size_t i = 0; i < count; i++)
            scores[i * model_columns(m) + k] = held ? HELD_SCORE : m->settings.learner->score(&c, &rows[i]);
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
