#include "daemon/engine/publishing/rendering.h"

/* With more changes than this, subscribers do better to fetch the model. */
enum { MOST_VALUES = 1 << 18, WORK_PER_VALUE = 2, WORK_PER_OUTPUT = 256 };

/* Roughly the work of the next delta. It does not count a new term, which is rare. */
static size_t delta_work(const entry *e) {
    const delta_log *d = e->deltas;
    const table *t = model_table(e->model);
    bool continues = d->epoch == e->epoch && d->outputs == model_outputs(e->model) && !d->changes.everything;
    size_t values = (continues ? changes_count(&d->changes) : table_used(t)) * table_feature_work(t);
    return size_min(values, MOST_VALUES) * WORK_PER_VALUE + model_outputs(e->model) * WORK_PER_OUTPUT +
           model_sizes(e->model).served_bytes / 8;
}

/* Where the changes are too many, an empty delta that continues from no earlier version leaves a gap, and
 * each subscriber fetches the model. */
static bool write_changes(entry *e, term_set terms, pace *p, fields *map, fault *f) {
    delta_log *d = e->deltas;
    const model *m = e->model;
    const table *t = model_table(m);
    size_t stride = terms != 0 ? model_outputs(m) * (size_t)__builtin_popcount(terms) : table_feature_work(t);
    bool continues =
        d->epoch == e->epoch && d->outputs == model_outputs(m) && d->terms == terms && !d->changes.everything;
    if (!continues && table_used(t) * table_feature_work(t) <= MOST_VALUES) {
        changes_take(&d->changes, NULL);
        return delta_write_whole(m, terms, p, map, f);
    }
    continues = continues && changes_count(&d->changes) * stride <= MOST_VALUES;
    scoped_buffer positions = {0};
    changes_take(&d->changes, continues ? &positions : NULL);
    pack_uint(field(map, "since"), continues ? d->version : m->version);
    return delta_write(m, terms, &positions, p, map, f);
}

/* A term is kept once it has been used, since adding one makes every subscriber fetch the model again. */
static void write_delta(entry *e, pace *p, buffer *body) {
    delta_log *d = e->deltas;
    term_set terms = d->terms | delta_terms(e->model);
    fields map = fields_open(body);
    pack_model_mark(&map, entry_name(e), e->epoch, e->model->version);
    body->failed = !write_changes(e, terms, p, &map, &(fault){0});
    delta_forget_changes(e->model);
    d->epoch = e->epoch;
    d->version = e->model->version;
    d->outputs = model_outputs(e->model);
    d->terms = terms;
}

bool deltas_render(call *c) {
    entry *e = c->entry;
    if (e->deltas == NULL || (e->deltas->epoch == e->epoch && e->deltas->version == e->model->version))
        return true;
    if (!pace_allows(&c->pace, delta_work(e), c->fault))
        return false;
    call_allow_reads(c, true);
    write_delta(e, &c->pace, &c->job->output);
    call_allow_reads(c, false);
    return true;
}

bool snapshots_write(call *c, bool as_terms, fields *out) {
    const entry *e = c->entry;
    const model *m = e->model;
    if (!pace_announce(&c->pace, table_listing_work(model_table(m)) + model_sizes(m).served_bytes / 8,
                       c->fault) ||
        !resources_take(call_resources(c), model_snapshot_bytes(m), c->fault))
        return false;
    call_allow_reads(c, true);
    pack_model_mark(out, entry_name(e), e->epoch, m->version);
    bool ok = as_terms ? delta_write_whole(m, (e->deltas ? e->deltas->terms : 0) | delta_terms(m), &c->pace,
                                           out, c->fault)
                       : model_snapshot(m, &c->pace, out, c->fault);
    call_allow_reads(c, false);
    return ok;
}

bool snapshots_render(call *c) {
    const model *m = c->entry->model;
    if (m == NULL || !model_methods(m)->scorer->is_linear || settings_have_offers(&m->settings))
        return true;
    buffer_clear(&c->job->output);
    fields map = fields_open(&c->job->output);
    return snapshots_write(c, false, &map);
}
