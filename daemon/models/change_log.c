#include "daemon/models/change_log.h"

enum { SLICE_CELLS = 1 << 17, LIGHT_BYTES = 32 << 10 };

/* What the first record of a sweep holds beside the table: above all the waiting keys. */
static size_t bytes_beside_table(const model *m) {
    return model_bytes(m) - table_bytes(&m->estimator.table) - m->estimator.states.size;
}

/* A small table soon gives up marking, since writing all of it is cheaper. But that begins a sweep, which
 * also writes all the rest again. */
static void choose_marking(change_log *log) {
    const model *m = log->model;
    log->changes.keeps_marking = bytes_beside_table(m) > table_bytes(&m->estimator.table) + LIGHT_BYTES;
}

void change_log_attach(change_log *log, model *m) {
    *log = (change_log){.model = m, .revision = m->revision, .examples = model_examples(m)};
    table_watch(&m->estimator.table, &log->changes);
    choose_marking(log);
}

void change_log_detach(change_log *log) {
    if (log->model != NULL)
        table_unwatch(&log->model->estimator.table, &log->changes);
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

/* A slice at least as long as the changes lets the sweep keep pace with any rate of learning. */
static size_t slice_length(const change_log *log) {
    const table *t = &log->model->estimator.table;
    if (log->changes.everything)
        return table_used(t);
    return size_max(SLICE_CELLS / size_max(table_stride(t), 1) + 1, changes_count(&log->changes));
}

size_t change_log_next_bytes(const change_log *log) {
    const model *m = log->model;
    const table *t = &m->estimator.table;
    size_t features = log->changes.everything ? 0 : changes_count(&log->changes);
    if (log->sweeping || log->changes.everything)
        features += size_min(slice_length(log), table_used(t));
    size_t bytes =
        features * (table_stride(t) * sizeof(double) + 2 * sizeof(uint32_t)) + m->estimator.states.size;
    bool begins = log->changes.everything || (log->sweeping && log->cursor == 0);
    if (begins || m->pending.log_is_lost || m->producers.rewritten)
        return bytes + bytes_beside_table(m);
    return bytes + m->pending.log.size + (log->revision != m->revision ? m->notes.size : 0);
}

/* Lists the positions of the next batch: those that changed, and then any slice of a sweep. */
static void list_positions(change_log *log, buffer *positions, record_batch *out) {
    const table *t = &log->model->estimator.table;
    size_t length = slice_length(log);
    if (log->changes.everything)
        change_log_start_sweep(log);
    out->begins = log->sweeping && log->cursor == 0;
    out->completes = log->sweeping && log->cursor + length >= table_used(t);
    changes_take(&log->changes, out->begins && out->completes ? NULL : positions);
    if (log->sweeping)
        table_list(t, log->cursor, log->cursor + length, positions);
    log->cursor += length;
    if (out->completes)
        log->sweeping = false;
}

bool change_log_take(change_log *log, pace *p, record_batch *out) {
    model *m = log->model;
    buffer positions = {0};
    *out = (record_batch){0};
    list_positions(log, &positions, out);
    record_parts parts = {.description = out->begins || log->revision != m->revision,
                          .history = true,
                          .whole = out->begins,
                          .sample_since = out->begins ? 0 : log->examples};
    records_write(m, parts, &positions, p, &out->run);
    log->revision = m->revision;
    log->examples = model_examples(m);
    choose_marking(log);
    buffer_fini(&positions);
    if (!out->run.failed)
        return true;
    buffer_fini(&out->run);
    change_log_want_all(log);
    return false;
}
