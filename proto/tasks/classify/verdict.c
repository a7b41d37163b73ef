#include "proto/tasks/classify/verdict.h"

#include "proto/base/cpu.h"

#include <stdlib.h>

static void pack_labels(const verdict *v, buffer *out) {
    size_t columns = classes_columns(v->classes);
    bool binary = classes_are_binary(v->classes);
    pack_array(out, v->count);
    for (size_t i = 0; i < v->count; i++) {
        const double *scores = v->scores + i * columns;
        if (decision_abstains(&v->decision, scores, columns, binary))
            pack_nil(out);
        else
            label_pack(out, classes_label(v->classes, decision_class(&v->decision, scores, columns, binary)));
    }
}

typedef struct {
    double score;
    size_t index;
} ranked_class;

/* Of equal scores the earlier class wins, as in class_picked(). */
static int best_first(const void *left, const void *right) {
    const ranked_class *a = left;
    const ranked_class *b = right;
    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

/* Leaves out the classes that are held back, and returns how many are left. */
static size_t rank_classes(const classes *all, const double *scores, ranked_class *ranking) {
    size_t count = 0;
    if (classes_are_binary(all)) {
        ranking[count++] = (ranked_class){-scores[0], 0};
        ranking[count++] = (ranked_class){scores[0], 1};
    } else {
        for (size_t k = 0; k < classes_count(all); k++)
            if (scores[k] != HELD_SCORE)
                ranking[count++] = (ranked_class){scores[k], k};
    }
    qsort(ranking, count, sizeof *ranking, best_first);
    return count;
}

static void pack_ranking(const verdict *v, const double *scores, ranked_class *ranking, buffer *out) {
    size_t count = size_min(rank_classes(v->classes, scores, ranking), v->top);
    double total = classes_are_binary(v->classes) ? 1 : sigmoid_sum(scores, classes_count(v->classes));
    pack_array(out, count);
    for (const ranked_class *r = ranking; r < ranking + count; r++) {
        fields map = fields_open(out);
        label_pack(field(&map, "label"), classes_label(v->classes, r->index));
        if (v->with_probabilities)
            pack_double(field(&map, "probability"), sigmoid(r->score) / total);
        else
            pack_double(field(&map, "score"), r->score);
    }
}

static void pack_top(const verdict *v, buffer *out) {
    ranked_class *ranking = malloc((classes_count(v->classes) + 1) * sizeof *ranking);
    out->failed |= ranking == NULL;
    pack_array(out, v->count);
    for (size_t i = 0; ranking != NULL && i < v->count; i++)
        pack_ranking(v, v->scores + i * classes_columns(v->classes), ranking, out);
    free(ranking);
}

/* These are class_probability()'s. A binary model's one score gives that of its positive class. */
INLINE void find_probabilities(const double *scores, size_t count, bool binary, double *restrict out) {
    double total = 0;
    for (size_t k = 0; k < count; k++)
        out[k] = sigmoid(scores[k]);
    for (size_t k = 0; k < count; k++)
        total += out[k];
    for (size_t k = 0; !binary && k < count; k++)
        out[k] /= total;
}

FOR_AVX2 static void find_probabilities_with_avx2(const double *scores, size_t count, bool binary,
                                                  double *out) {
    find_probabilities(scores, count, binary, out);
}

static void pack_scores(const verdict *v, bool as_probabilities, buffer *out) {
    size_t columns = classes_columns(v->classes);
    bool binary = classes_are_binary(v->classes);
    double probabilities[MAX_CLASSES];
    pack_array(out, v->count);
    for (size_t i = 0; i < v->count; i++) {
        const double *scores = v->scores + i * columns;
        if (as_probabilities && cpu_has_avx2())
            find_probabilities_with_avx2(scores, columns, binary, probabilities);
        else if (as_probabilities)
            find_probabilities(scores, columns, binary, probabilities);
        if (!binary)
            pack_array(out, columns);
        pack_doubles(out, as_probabilities ? probabilities : scores, columns);
    }
}

void verdict_pack(const verdict *v, fields *reply) {
    pack_labels(v, field(reply, "labels"));
    pack_scores(v, false, field(reply, "scores"));
    if (v->with_probabilities)
        pack_scores(v, true, field(reply, "probabilities"));
    if (!classes_are_binary(v->classes))
        classes_pack(v->classes, field(reply, "classes"));
    if (v->top > 0)
        pack_top(v, field(reply, "top"));
}

static bool read_delta(void *state, const mirror *, const object *delta, fault *f) {
    return decision_read(state, delta, f);
}

static bool answer(const mirror *m, const object *request, fields *reply, fault *f) {
    scored_request r = {0};
    bool ok = predict_from_mirror(m, request, &r, f);
    if (ok)
        verdict_pack(&(verdict){&m->classes, BUFFER_ITEMS(&r.scores, double), r.count, m->gives_probabilities,
                                *(const decision *)m->task_state, r.top},
                     reply);
    buffer_fini(&r.scores);
    return ok;
}

const task_form form_classify = {
    .name = "classify",
    .activity = "names classes",
    .targets = {label_read},
    .has_classes = true,
    .state_bytes = sizeof(decision),
    .read_delta = read_delta,
    .answer = answer,
};
