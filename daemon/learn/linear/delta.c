#include "daemon/learn/linear/delta.h"

enum { PREFETCH_FEATURES = 16 };

static linear_model formula_of(const serving *served) {
    return (linear_model){
        .terms = served->terms, .term_count = MAX_TERMS, .bias = served->bias, .divisor = served->divisor};
}

/* `formulas` is the same model as `bias` and `factors`, in the form that gives the daemon's own bits. */
static void write_formulas(const predictor *p, const linear_source *source, const term_list *terms,
                           fields *delta) {
    pack_array(field(delta, "bias"), p->outputs);
    for (size_t k = 0; k < p->outputs; k++) {
        serving served = source->serve(p, k);
        linear_model m = formula_of(&served);
        pack_double(delta->out, linear_bias(&m));
    }

    f64le *out = pack_bin_room(field(delta, "factors"), p->outputs * terms->count * sizeof *out);
    for (size_t k = 0; out != NULL && k < p->outputs; k++) {
        serving served = source->serve(p, k);
        linear_model m = formula_of(&served);
        for (size_t j = 0; j < terms->count; j++)
            *out++ = linear_factor(&m, terms->slots[j]);
    }

    out = pack_bin_room(field(delta, "formulas"), p->outputs * (2 + 2 * terms->count) * sizeof *out);
    for (size_t k = 0; out != NULL && k < p->outputs; k++) {
        serving served = source->serve(p, k);
        *out++ = served.bias;
        *out++ = served.divisor;
        for (size_t j = 0; j < terms->count; j++) {
            *out++ = served.terms[terms->slots[j]].factor;
            *out++ = served.terms[terms->slots[j]].offset;
        }
    }
}

bool linear_write_delta(const predictor *p, const delta_request *wanted, const linear_source *source,
                        fields *delta, fault *f) {
    term_list terms = {0};
    for (size_t slot = 0; slot < MAX_TERMS; slot++)
        if (wanted->terms >> slot & 1)
            terms.slots[terms.count++] = slot;
    size_t stride = p->outputs * terms.count;
    if (wanted->count * stride * sizeof(double) > UINT32_MAX)
        return fail(f, FAULT_TOO_LARGE, "the terms are over a snapshot's limit of 4 GiB");

    if (wanted->is_whole)
        pack_bool(field(delta, "lanes"), source->order == SUM_IN_LANES);
    pack_array(field(delta, "terms"), terms.count);
    for (size_t j = 0; j < terms.count; j++)
        pack_uint(delta->out, terms.slots[j]);
    write_formulas(p, source, &terms, delta);

    f64le *values = pack_bin_room(field(delta, "values"), wanted->count * stride * sizeof(double));
    for (size_t i = 0; values != NULL && stride > 0 && i < wanted->count; i++) {
        size_t ahead = size_min(i + PREFETCH_FEATURES, wanted->count - 1);
        __builtin_prefetch(table_cell(&p->table, 0, wanted->positions[ahead]));
        source->write_values(p, wanted->positions[i], &terms, values + i * stride);
        pace_spend(wanted->pace, table_feature_work(&p->table));
    }
    return true;
}
