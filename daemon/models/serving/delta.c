#include "daemon/models/serving/delta.h"

term_set delta_terms(const model *m) {
    return model_methods(m)->terms ? model_methods(m)->terms(&m->estimator.predictor) : 0;
}

static bool write_numbers(const model *m, delta_request wanted, const buffer *positions, fields *out,
                          fault *f) {
    const estimator *e = &m->estimator;
    wanted.positions = BUFFER_ITEMS(positions, uint32_t);
    wanted.count = BUFFER_COUNT(positions, uint32_t);
    pack_uint(field(out, "examples"), e->examples);
    if (e->task->write_served != NULL)
        e->task->write_served(e, out);

    model_pack_reading(m, out);
    u32le *indices = pack_bin_room(field(out, "indices"), wanted.count * sizeof *indices);
    for (size_t i = 0; indices != NULL && i < wanted.count; i++)
        indices[i] = table_index(model_table(m), wanted.positions[i]);
    return model_methods(m)->write_delta(&e->predictor, &wanted, out, f) &&
           (!(out->out->failed || positions->failed) || fail_memory(f));
}

/* A whole delta has the decisions among its settings. */
bool delta_write(const model *m, term_set terms, const buffer *positions, pace *p, fields *out, fault *f) {
    decision_pack(&m->settings.live.decision, out);
    return write_numbers(m, (delta_request){terms, .pace = p}, positions, out, f);
}

bool delta_write_whole(const model *m, term_set terms, pace *p, fields *out, fault *f) {
    settings_report(&m->settings, out);
    pack_bool(field(out, "probabilities"), m->settings.algorithm->gives_probabilities);
    scoped_buffer positions = {0};
    table_list(model_table(m), 0, SIZE_MAX, &positions);
    return write_numbers(m, (delta_request){terms, .is_whole = true, .pace = p}, &positions, out, f);
}

void delta_forget_changes(model *m) {
    if (model_methods(m)->forget_changes != NULL)
        model_methods(m)->forget_changes(&m->estimator.predictor);
}
