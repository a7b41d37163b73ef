/* The columns as they predict. A feature's first slots are its values for the terms of delta.h. */
#include "daemon/learn/linear/columns.h"

#include "proto/base/probability.h"

enum { WORK_PER_SCORE = 32, CACHED_BYTES = 16 << 20, CACHE_LINE = 64 };

/* What the learner serves, unless the class is held back. A number's units are taken into the formula. */
static serving serve(const predictor *p, size_t output) {
    if (predictor_holds_back(p, output))
        return (serving){.bias = HELD_SCORE, .divisor = 1};
    column c = column_of(p, output);
    serving served = learner_serve(learner_of(p), &c);
    if (p->objective == OBJECTIVE_NUMBERS) {
        for (size_t j = 0; j < learner_of(p)->terms; j++)
            served.terms[j].factor *= p->unit;
        served.bias = served.bias * p->unit + p->centre * served.divisor;
    }
    return served;
}

/* The model borrows from `served`, which this fills. */
static linear_model model_of(const predictor *p, size_t output, serving *served) {
    *served = serve(p, output);
    return learner_model(learner_of(p), table_cell(&p->table, output, 0), served);
}

/* A cell that a rescale has reached holds the weight itself. */
static double weight_in(const predictor *p, const linear_model *m, size_t position) {
    const column_set *all = columns_of(p);
    if (m->values == all->rescaled_cells && position < all->rescaled_count && m->terms[0].factor != 0)
        return m->values[position];
    return linear_weight(m, position);
}

static double score_row(const predictor *p, const linear_model *m, const row *x) {
    if (columns_of(p)->rescaled_count == 0 || m->values != columns_of(p)->rescaled_cells)
        return linear_score(m, x);
    double score = linear_bias(m);
    for (size_t i = 0; i < x->count; i++)
        score += weight_in(p, m, row_index(x, i)) * row_value(x, i);
    return score;
}

double ovr_score_output(const predictor *p, const row *positions, size_t output) {
    serving served;
    linear_model m = model_of(p, output, &served);
    return score_row(p, &m, positions);
}

/* Fetches a column's state now, and has the model of the column before fetch its cells. */
static void prefetch_column(const predictor *p, size_t output, linear_model *before) {
    column c = column_of(p, output);
    for (size_t at = 0; at < learner_of(p)->state_bytes; at += CACHE_LINE)
        __builtin_prefetch((const char *)c.state + at);
    before->next_values = c.cells;
}

bool ovr_score(const predictor *p, const scoring *s, fault *f) {
    bool waits_for_memory = s->count == 1 && s->outputs > 1 && table_bytes(&p->table) > CACHED_BYTES;
    for (size_t k = 0; k < s->outputs; k++) {
        if (s->count > 1 && !pace_check_wanted(s->pace, f))
            return false;
        serving served;
        linear_model m = model_of(p, k, &served);
        if (waits_for_memory && k + 1 < s->outputs)
            prefetch_column(p, k + 1, &m);
        for (size_t i = 0; i < s->count; i++) {
            double score = score_row(p, &m, &s->positions[i]);
            s->scores[i * s->outputs + k] =
                p->objective == OBJECTIVE_NUMBERS ? score_bounded(&p->bounds, score) : score;
            pace_spend(s->pace, s->positions[i].count + WORK_PER_SCORE);
        }
    }
    return true;
}

typedef struct {
    linear_model model;
    serving served;
} viewed_column;

bool ovr_view_weights(weight_view *v) {
    viewed_column *all = buffer_renew(&v->room, v->predictor->outputs * sizeof *all);
    for (size_t k = 0; all != NULL && k < v->predictor->outputs; k++)
        all[k].model = model_of(v->predictor, k, &all[k].served);
    return all != NULL;
}

double ovr_weight(const weight_view *v, size_t position, size_t output) {
    const linear_model *m = &BUFFER_ITEMS(&v->room, viewed_column)[output].model;
    return position == BIAS_POSITION ? linear_bias(m) : weight_in(v->predictor, m, position);
}

feature_facts ovr_describe(const predictor *p, size_t position, size_t output) {
    const learner *l = learner_of(p);
    return l->describe ? l->describe(table_cell(&p->table, output, position)) : (feature_facts){0};
}

term_set ovr_terms(const predictor *p) {
    term_set terms = 0;
    for (size_t k = 0; k < p->outputs; k++) {
        serving served = serve(p, k);
        for (size_t slot = 0; slot < learner_of(p)->terms; slot++)
            terms |= (term_set)(served.terms[slot].factor != 0) << slot;
    }
    return terms;
}

static void write_values(const predictor *p, size_t position, const term_list *terms, f64le *out) {
    for (size_t k = 0; k < p->outputs; k++) {
        const double *slots = table_cell(&p->table, k, position);
        for (size_t j = 0; j < terms->count; j++)
            *out++ = slots[terms->slots[j]];
    }
}

bool ovr_write_delta(const predictor *p, const delta_request *wanted, fields *delta, fault *f) {
    return linear_write_delta(p, wanted, &(linear_source){learner_of(p)->order, serve, write_values}, delta,
                              f);
}
