#include "daemon/models/serving/delta.h"

typedef struct {
    size_t slots[MAX_TERMS];
    size_t count;
} term_list;

term_set delta_terms(const model *m) {
    term_set terms = 0;
    for (size_t k = 0; k < model_columns(m); k++) {
        serving served = m->estimator.task->serve(&m->estimator, k);
        for (size_t slot = 0; slot < m->settings.learner->terms; slot++)
            terms |= (term_set)(served.terms[slot].factor != 0) << slot;
    }
    return terms;
}

static void write_factors(const model *m, const term_list *terms, fields *out) {
    pack_array(field(out, "terms"), terms->count);
    for (size_t j = 0; j < terms->count; j++)
        pack_uint(out->out, terms->slots[j]);
    pack_array(field(out, "bias"), model_columns(m));
    serving served;
    for (size_t k = 0; k < model_columns(m); k++) {
        scorer s = estimator_scorer(&m->estimator, k, &served);
        pack_double(out->out, scorer_bias(&s));
    }
    f64le *factors = pack_bin_room(field(out, "factors"), model_columns(m) * terms->count * sizeof *factors);
    for (size_t k = 0; factors != NULL && k < model_columns(m); k++) {
        scorer s = estimator_scorer(&m->estimator, k, &served);
        for (size_t j = 0; j < terms->count; j++)
            *factors++ = scorer_factor(&s, terms->slots[j]);
    }
}

/* The same model as `bias` and `factors`, in the form from which the scorer gets the daemon's own bits. */
static void write_formulas(const model *m, const term_list *terms, fields *out) {
    size_t count = model_columns(m) * (2 + 2 * terms->count);
    f64le *numbers = pack_bin_room(field(out, "formulas"), count * sizeof *numbers);
    for (size_t k = 0; numbers != NULL && k < model_columns(m); k++) {
        serving served = m->estimator.task->serve(&m->estimator, k);
        *numbers++ = served.bias;
        *numbers++ = served.divisor;
        for (size_t j = 0; j < terms->count; j++) {
            *numbers++ = served.terms[terms->slots[j]].factor;
            *numbers++ = served.terms[terms->slots[j]].offset;
        }
    }
}

static void write_values(const table *t, const term_list *terms, const uint32_t *positions, size_t count,
                         pace *p, fields *out) {
    u32le *indices = pack_bin_room(field(out, "indices"), count * sizeof *indices);
    for (size_t i = 0; indices != NULL && i < count; i++)
        indices[i] = table_index(t, positions[i]);
    f64le *values =
        pack_bin_room(field(out, "values"), count * table_columns(t) * terms->count * sizeof *values);
    for (size_t i = 0; values != NULL && i < count; i++) {
        for (size_t k = 0; k < table_columns(t); k++)
            for (size_t j = 0; j < terms->count; j++)
                *values++ = ((const double *)table_cell(t, k, positions[i]))[terms->slots[j]];
        pace_spend(p, table_feature_work(t));
    }
}

static bool write_terms(const model *m, term_set terms, const buffer *positions, bool whole, pace *p,
                        fields *out, fault *f) {
    term_list list = {0};
    for (size_t slot = 0; slot < MAX_TERMS; slot++)
        if (terms >> slot & 1)
            list.slots[list.count++] = slot;
    size_t count = BUFFER_COUNT(positions, uint32_t);
    if (count * model_columns(m) * list.count * sizeof(double) > UINT32_MAX)
        return fail(f, FAULT_TOO_LARGE, "the terms are over a snapshot's limit of 4 GiB");
    pack_uint(field(out, "examples"), m->estimator.examples);
    if (m->estimator.task->write_served != NULL)
        m->estimator.task->write_served(&m->estimator, out);
    if (m->estimator.forest != NULL)
        forest_write_served(m->estimator.forest, whole, p, field(out, "trees"));
    write_factors(m, &list, out);
    write_formulas(m, &list, out);
    write_values(&m->estimator.table, &list, BUFFER_ITEMS(positions, uint32_t), count, p, out);
    return !(out->out->failed || positions->failed) || fail_memory(f);
}

/* A whole delta has the decisions among its settings. */
bool delta_write(const model *m, term_set terms, const buffer *positions, pace *p, fields *out, fault *f) {
    decision_pack(&m->settings.live.decision, out);
    return write_terms(m, terms, positions, false, p, out, f);
}

bool delta_write_whole(const model *m, term_set terms, pace *p, fields *out, fault *f) {
    settings_report(&m->settings, out);
    pack_bool(field(out, "probabilities"), m->settings.learner->gives_probabilities);
    pack_bool(field(out, "lanes"), m->settings.learner->order == SUM_IN_LANES);
    buffer positions = {0};
    table_list(&m->estimator.table, 0, SIZE_MAX, &positions);
    bool ok = write_terms(m, terms, &positions, true, p, out, f);
    buffer_fini(&positions);
    return ok;
}
