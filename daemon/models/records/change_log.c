#include "daemon/models/records/change_log.h"

enum {
    SLICE_CELLS = 1 << 17,
    SLICE_TO_CHANGES = 4,
    LIGHT_BYTES = 32 << 10,
    HEAD_BYTES = 128,
    /* A commit writes whole pages, so below this a log saves nothing. */
    SMALL_CHECKPOINT_BYTES = 4 << 10,
};

/* What the first record of a sweep holds beside the table. */
static size_t bytes_beside_table(const model *m) {
    return model_bytes(m) - table_bytes(model_table(m)) - model_sizes(m).memory_bytes;
}

/* A small table soon gives up marking, since writing all of it is cheaper. But that begins a sweep, which
 * also writes all the rest again. */
static void choose_marking(change_log *log) {
    const model *m = log->model;
    log->changes.keeps_marking = bytes_beside_table(m) > table_bytes(model_table(m)) + LIGHT_BYTES;
}

void change_log_attach(change_log *log, model *m) {
    *log =
        (change_log){.model = m, .edits = m->edits, .examples = model_examples(m), .logged_edits = m->edits};
    m->log = log;
    table_watch(model_table(m), &log->changes);
    choose_marking(log);
}

void change_log_detach(change_log *log) {
    if (log->model != NULL) {
        table_unwatch(model_table(log->model), &log->changes);
        log->model->log = NULL;
    }
    changes_fini(&log->changes);
    buffer_fini(&log->rows);
    *log = (change_log){0};
}

void change_log_start_sweep(change_log *log) {
    log->sweeping = true;
    log->cursor = 0;
}

/* The buffer is freed, since thousands of idle models should not each keep one. */
void change_log_demand_checkpoint(change_log *log) {
    log->needs_checkpoint = true;
    buffer_fini(&log->rows);
}

void change_log_make_checkpoint_whole(change_log *log) {
    log->changes.everything = true;
}

void change_log_demand_whole_checkpoint(change_log *log) {
    change_log_make_checkpoint_whole(log);
    change_log_demand_checkpoint(log);
}

/* A slice several times as long as the changes lets the sweep end soon at any rate of learning. What the
 * predictor has beside its table is in every checkpoint, so a slice is at least as large as that. */
static size_t slice_length(const change_log *log) {
    const table *t = model_table(log->model);
    if (log->changes.everything)
        return table_used(t);
    size_t cells = SLICE_CELLS + model_sizes(log->model).stored_bytes / sizeof(double);
    return size_max(cells / size_max(table_feature_work(t), 1) + 1,
                    SLICE_TO_CHANGES * changes_count(&log->changes));
}

static size_t bytes_of_features(const model *m, size_t features) {
    return features * (table_feature_bytes(model_table(m)) + sizeof(uint32_t)) + model_sizes(m).stored_bytes;
}

/* Of the producers, names and notes that the next record holds. */
static size_t history_bytes(const change_log *log, uint64_t known_edits, bool whole) {
    const model *m = log->model;
    size_t clients = whole || m->producers.rewritten ? producers_bytes(&m->producers) : 0;
    size_t names = m->names.entries.size - (whole || m->names.is_rewritten ? 0 : m->names.written_bytes);
    return HEAD_BYTES + clients + names + (known_edits != m->edits ? m->notes.size : 0);
}

size_t change_log_whole_bytes(const change_log *log) {
    const model *m = log->model;
    return bytes_of_features(m, table_used(model_table(m))) + estimator_task_bytes(&m->estimator) +
           history_bytes(log, m->edits, true) + m->notes.size;
}

size_t change_log_checkpoint_bytes(const change_log *log) {
    const model *m = log->model;
    if (log->changes.everything)
        return change_log_whole_bytes(log);
    size_t features = changes_count(&log->changes);
    if (log->sweeping)
        features += size_min(slice_length(log), table_used(model_table(m)));
    if (log->sweeping && log->cursor == 0)
        return bytes_of_features(m, features) + bytes_beside_table(m);
    return bytes_of_features(m, features) + history_bytes(log, log->edits, log->logged_bytes > 0);
}

size_t change_log_record_bytes(const change_log *log) {
    return log->rows.size + history_bytes(log, log->logged_edits, false);
}

/* Rows must save half, since a checkpoint still follows them. */
static bool prefers_rows_with(const change_log *log, size_t more_bytes) {
    if (log->needs_checkpoint || log->sweeping)
        return false;
    size_t bytes = change_log_checkpoint_bytes(log);
    return bytes > SMALL_CHECKPOINT_BYTES && 2 * (change_log_record_bytes(log) + more_bytes) < bytes;
}

bool change_log_prefers_rows(const change_log *log) {
    return prefers_rows_with(log, 0);
}

/* A longer log would save writing. This one, between two checkpoints, keeps the folder within three and a
 * half times the model. */
bool change_log_is_full(const change_log *log) {
    enum { LONGEST_LOG_PERCENT = 147 };
    size_t bytes = size_max(change_log_checkpoint_bytes(log), table_bytes(model_table(log->model)));
    return log->logged_bytes + change_log_record_bytes(log) > bytes * LONGEST_LOG_PERCENT / 100;
}

void change_log_note_batch(change_log *log, const batch *b, logged_extras extras, pace *p) {
    changes_sift(&log->changes);
    if (log->needs_checkpoint)
        return;
    bool keeps = prefers_rows_with(log, logged_rows_bytes(b, extras));
    if (keeps)
        logged_rows_write(b, extras, p, &log->rows);
    if (!keeps || log->rows.failed)
        change_log_demand_checkpoint(log);
}

void change_log_end_replay(change_log *log, size_t bytes) {
    log->needs_checkpoint = false;
    log->logged_bytes += bytes;
    log->logged_edits = log->model->edits;
}

bool change_log_take_rows(change_log *log, buffer *run) {
    model *m = log->model;
    bool has_news = record_write_log(m, buffer_span(&log->rows), log->logged_edits != m->edits, run);
    if (!has_news && log->logged_bytes > 0 && log->logged_version == m->version &&
        log->logged_serial == m->serial)
        run->size = 0;
    log->logged_version = m->version;
    log->logged_serial = m->serial;
    buffer_fini(&log->rows);
    log->logged_edits = m->edits;
    log->logged_bytes += run->size;
    if (run->failed)
        change_log_demand_whole_checkpoint(log);
    return !run->failed;
}

/* Lists the positions of the next checkpoint: those that changed, and then any slice of a sweep. */
static void list_positions(change_log *log, buffer *positions, checkpoint *out) {
    const table *t = model_table(log->model);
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

/* The log records took the changes to producers and names, so a checkpoint that ends them holds all. */
bool change_log_take_checkpoint(change_log *log, pace *p, checkpoint *out) {
    model *m = log->model;
    scoped_buffer positions = {0};
    *out = (checkpoint){0};
    list_positions(log, &positions, out);
    record_parts parts = {.description = out->begins || log->edits != m->edits,
                          .history = true,
                          .whole = out->begins || log->logged_bytes > 0,
                          .sample_since = out->begins ? 0 : log->examples};
    records_write(m, parts, &positions, p, &out->run);
    log->edits = log->logged_edits = m->edits;
    log->examples = model_examples(m);
    log->logged_bytes = 0;
    log->needs_checkpoint = false;
    buffer_fini(&log->rows);
    choose_marking(log);
    if (!out->run.failed)
        return true;
    buffer_fini(&out->run);
    change_log_demand_whole_checkpoint(log);
    return false;
}
