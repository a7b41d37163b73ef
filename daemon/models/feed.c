#include "daemon/models/feed.h"

enum { SLICE_CELLS = 1 << 17 };

void feed_attach(feed *fd, model *m, bool with_history) {
    *fd = (feed){.model = m, .with_history = with_history, .revision = m->revision, .examples = m->examples};
    table_watch(&m->table, &fd->changes);
}

void feed_detach(feed *fd) {
    if (fd->model != NULL)
        table_unwatch(&fd->model->table, &fd->changes);
    changes_fini(&fd->changes);
    *fd = (feed){0};
}

void feed_start_sweep(feed *fd) {
    fd->sweeping = true;
    fd->cursor = 0;
}

void feed_want_all(feed *fd) {
    fd->changes.everything = true;
}

static size_t slice_length(const table *t) {
    return SLICE_CELLS / size_max(table_stride(t), 1) + 1;
}

bool feed_owes_slices(const feed *fd) {
    return fd->owing ||
           (fd->changes.everything && table_used(&fd->model->table) > slice_length(&fd->model->table));
}

static void take_slice(feed *fd, size_t length, buffer *positions, cut *out) {
    const table *t = &fd->model->table;
    out->begins = fd->cursor == 0;
    table_list(t, fd->cursor, fd->cursor + length, positions);
    fd->cursor += length;
    out->completes = fd->cursor >= table_used(t);
    fd->sweeping = !out->completes;
    fd->owing &= fd->sweeping;
}

bool feed_take(feed *fd, cut *out) {
    model *m = fd->model;
    /* A sweep that is owed again before it is done might never end, so it then goes in one cut. */
    size_t slice = fd->owing && fd->changes.everything ? table_used(&m->table) : slice_length(&m->table);
    bool all = fd->changes.everything || (fd->sweeping && fd->cursor == 0 && slice >= table_used(&m->table));
    buffer positions = {0};
    *out = (cut){0};
    changes_take(&fd->changes, all ? NULL : &positions);
    fd->owing |= all;
    if (all)
        feed_start_sweep(fd);
    /* A slice at least as long as the changes lets the sweep keep pace with any rate of learning. */
    if (fd->sweeping)
        take_slice(fd, size_max(slice, BUFFER_COUNT(&positions, uint32_t)), &positions, out);
    record_parts parts = {out->begins || fd->revision != m->revision, fd->with_history, out->begins,
                          out->begins ? 0 : fd->examples};
    records_write(m, parts, &positions, &out->run);
    fd->revision = m->revision;
    fd->examples = m->examples;
    buffer_fini(&positions);
    if (!out->run.failed)
        return true;
    buffer_fini(&out->run);
    feed_want_all(fd);
    return false;
}
