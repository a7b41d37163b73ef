#include "daemon/models/change_log.h"

enum { SLICE_CELLS = 1 << 17 };

void change_log_attach(change_log *log, model *m, bool with_history) {
    *log = (change_log){
        .model = m, .with_history = with_history, .revision = m->revision, .examples = m->examples};
    table_watch(&m->table, &log->changes);
}

void change_log_detach(change_log *log) {
    if (log->model != NULL)
        table_unwatch(&log->model->table, &log->changes);
    changes_fini(&log->changes);
    *log = (change_log){0};
}

void change_log_start_sweep(change_log *log) {
    log->sweeping = true;
    log->cursor = 0;
}

void change_log_want_all(change_log *log) {
    log->changes.everything = true;
}

static size_t slice_length(const table *t) {
    return SLICE_CELLS / size_max(table_stride(t), 1) + 1;
}

bool change_log_needs_slices(const change_log *log) {
    return log->incomplete ||
           (log->changes.everything && table_used(&log->model->table) > slice_length(&log->model->table));
}

static void take_slice(change_log *log, size_t length, buffer *positions, record_batch *out) {
    const table *t = &log->model->table;
    out->begins = log->cursor == 0;
    table_list(t, log->cursor, log->cursor + length, positions);
    log->cursor += length;
    out->completes = log->cursor >= table_used(t);
    log->sweeping = !out->completes;
    log->incomplete &= log->sweeping;
}

bool change_log_take(change_log *log, record_batch *out) {
    model *m = log->model;
    /* A sweep that is owed again before it is done might never end, so it then goes in one cut. */
    size_t slice =
        log->incomplete && log->changes.everything ? table_used(&m->table) : slice_length(&m->table);
    bool all =
        log->changes.everything || (log->sweeping && log->cursor == 0 && slice >= table_used(&m->table));
    buffer positions = {0};
    *out = (record_batch){0};
    changes_take(&log->changes, all ? NULL : &positions);
    log->incomplete |= all;
    if (all)
        change_log_start_sweep(log);
    /* A slice at least as long as the changes lets the sweep keep pace with any rate of learning. */
    if (log->sweeping)
        take_slice(log, size_max(slice, BUFFER_COUNT(&positions, uint32_t)), &positions, out);
    record_parts parts = {out->begins || log->revision != m->revision, log->with_history, out->begins,
                          out->begins ? 0 : log->examples};
    records_write(m, parts, &positions, &out->run);
    log->revision = m->revision;
    log->examples = m->examples;
    buffer_fini(&positions);
    if (!out->run.failed)
        return true;
    buffer_fini(&out->run);
    change_log_want_all(log);
    return false;
}
