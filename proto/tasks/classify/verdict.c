#include "proto/tasks/classify/verdict.h"

#include <stdlib.h>

static void pack_labels(const verdict *v, buffer *out) {
    size_t columns = classes_columns(v->classes);
    bool binary = classes_are_binary(v->classes);
    pack_array(out, v->count);
    for (size_t i = 0; i < v->count; i++) {
        const double *scores = v->scores + i * columns;
        if (decision_abstains(&v->decision, scores, columns, v->link))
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
    double probabilities[MAX_CLASSES];
    if (count > 0 && v->link != LINK_BINARY)
        find_probabilities(scores, classes_count(v->classes), v->link, probabilities);
    pack_array(out, count);
    for (const ranked_class *r = ranking; r < ranking + count; r++) {
        fields map = fields_open(out);
        label_pack(field(&map, "label"), classes_label(v->classes, r->index));
        if (v->with_probabilities)
            pack_double(field(&map, "probability"),
                        v->link == LINK_BINARY ? sigmoid(r->score) : probabilities[r->index]);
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

static void pack_scores(const verdict *v, bool as_probabilities, buffer *out) {
    size_t columns = classes_columns(v->classes);
    bool binary = classes_are_binary(v->classes);
    double probabilities[MAX_CLASSES];
    pack_array(out, v->count);
    for (size_t i = 0; i < v->count; i++) {
        const double *scores = v->scores + i * columns;
        if (as_probabilities && columns > 0)
            find_probabilities(scores, columns, v->link, probabilities);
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

/* What a replica keeps beside its scorer's copy. */
typedef struct {
    decision decision;
    link_function link;
} answering;

static bool read_delta(void *state, const mirror *m, const object *delta, fault *f) {
    answering *own = state;
    const object *given = object_get(delta, "softmax");
    bool is_softmax = false;
    bool ok = given == NULL || read_bool(given, "softmax", &is_softmax, f);
    own->link = link_for(classes_are_binary(&m->classes), is_softmax);
    return ok && decision_read(&own->decision, delta, f);
}

static bool answer(const mirror *m, const object *request, fields *reply, fault *f) {
    const answering *own = m->task_state;
    scored_request r = {0};
    bool ok = predict_from_mirror(m, request, &r, f);
    if (ok)
        verdict_pack(&(verdict){&m->classes, BUFFER_ITEMS(&r.scores, double), r.count, m->gives_probabilities,
                                own->link, own->decision, r.top},
                     reply);
    buffer_fini(&r.scores);
    return ok;
}

const task_form form_classify = {
    .name = "classify",
    .activity = "names classes",
    .targets = {label_read},
    .has_classes = true,
    .state_bytes = sizeof(answering),
    .read_delta = read_delta,
    .answer = answer,
};
