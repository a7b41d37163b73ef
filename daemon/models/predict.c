#include "daemon/models/model.h"
#include "proto/scoring/probability.h"

typedef struct {
    const model *model;
    const double *scores; /* the columns of each example together */
    size_t count;
    size_t columns;
    bool binary;
} scored;

static size_t pick(const scored *s, size_t example) {
    return class_picked(s->scores + example * s->columns, s->columns, s->binary);
}

static void pack_labels(const scored *s, buffer *out) {
    const classes *known = &s->model->settings.classes;
    pack_array(out, s->count);
    for (size_t i = 0; i < s->count; i++) {
        if (s->columns == 0)
            pack_nil(out);
        else
            label_pack(out, classes_label(known, pick(s, i)));
    }
}

static void pack_scores(const scored *s, bool as_probabilities, buffer *out) {
    pack_array(out, s->count);
    for (size_t i = 0; i < s->count; i++) {
        const double *scores = s->scores + i * s->columns;
        double total = as_probabilities && !s->binary ? sigmoid_sum(scores, s->columns) : 1;
        if (!s->binary)
            pack_array(out, s->columns);
        for (size_t k = 0; k < s->columns; k++)
            pack_double(out, as_probabilities ? sigmoid(scores[k]) / total : scores[k]);
    }
}

static bool pack_explanations(const scored *s, const batch *b, size_t most, buffer *out) {
    pack_array(out, s->count);
    for (size_t i = 0; i < s->count; i++) {
        if (s->columns == 0)
            pack_array(out, 0);
        else if (!explain_example(s->model, b, i, s->binary ? 0 : pick(s, i), most, out))
            return false;
    }
    return true;
}

static void score_rows(const model *m, const row *rows, size_t count, double *scores) {
    column c = model_column(m);
    for (size_t k = 0; k < model_columns(m); k++) {
        model_select(m, k, &c);
        for (size_t i = 0; i < count; i++)
            scores[i * model_columns(m) + k] = m->settings.learner->score(&c, &rows[i]);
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
    scored s = {m, scores, b->count, model_columns(m), classes_are_binary(&m->settings.classes)};
    pack_labels(&s, field(reply, "labels"));
    pack_scores(&s, false, field(reply, "scores"));
    if (m->settings.learner->gives_probabilities)
        pack_scores(&s, true, field(reply, "probabilities"));
    if (!s.binary)
        classes_pack(&m->settings.classes, field(reply, "classes"));
    pack_uint(field(reply, "version"), m->version);
    bool ok = explained == 0 || pack_explanations(&s, b, explained, field(reply, "explanations"));
    return (ok && !reply->out->failed) || fail_memory(f);
}
