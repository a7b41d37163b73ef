#include "daemon/engine/publishing/snapshots.h"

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
