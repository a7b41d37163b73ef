#include "proto/scoring/verdict.h"

#include "proto/scoring/probability.h"

static void pack_labels(const verdict *v, buffer *out) {
    size_t columns = classes_columns(v->classes);
    bool binary = classes_are_binary(v->classes);
    pack_array(out, v->count);
    for (size_t i = 0; i < v->count; i++) {
        if (columns == 0)
            pack_nil(out);
        else
            label_pack(out,
                       classes_label(v->classes, class_picked(v->scores + i * columns, columns, binary)));
    }
}

static void pack_scores(const verdict *v, bool as_probabilities, buffer *out) {
    size_t columns = classes_columns(v->classes);
    bool binary = classes_are_binary(v->classes);
    pack_array(out, v->count);
    for (size_t i = 0; i < v->count; i++) {
        const double *scores = v->scores + i * columns;
        double total = as_probabilities && !binary ? sigmoid_sum(scores, columns) : 1;
        if (!binary)
            pack_array(out, columns);
        for (size_t k = 0; k < columns; k++)
            pack_double(out, as_probabilities ? sigmoid(scores[k]) / total : scores[k]);
    }
}

void verdict_pack(const verdict *v, fields *reply) {
    pack_labels(v, field(reply, "labels"));
    pack_scores(v, false, field(reply, "scores"));
    if (v->with_probabilities)
        pack_scores(v, true, field(reply, "probabilities"));
    if (!classes_are_binary(v->classes))
        classes_pack(v->classes, field(reply, "classes"));
}
