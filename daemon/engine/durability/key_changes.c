/* Turns the changes to a model's waiting keys into records for the journal. */
#include "daemon/engine/durability/durability.h"

enum { WORK_PER_KEY = 32 };

static change *add_change(const call *c, key_changes *out, series_kind which, uint64_t number) {
    change *added = change_create(CHANGE_EXTEND, entry_name(c->entry), span_of(""), c->fault);
    if (added == NULL)
        return NULL;
    added->series = which;
    added->number = number;
    STAILQ_INSERT_TAIL(&out->changes, added, link);
    return added;
}

static bool add_record(const call *c, bool ends_log, key_changes *out) {
    change *record = add_change(c, out, SERIES_KEYS, c->entry->feedback->log.next_record);
    if (record == NULL)
        return false;
    size_t start = buffer_begin_sized(&record->run);
    out->commit = key_record_write(c->entry->feedback, ends_log, &record->run);
    buffer_end_sized(&record->run, start);
    record->needless = out->commit.first_record - (out->commit.first_record > 0);
    return !record->run.failed || fail_memory(c->fault);
}

static bool add_rows(const call *c, key_changes *out) {
    const feedback *fb = c->entry->feedback;
    if (out->commit.first_row > 0) {
        change *trim = add_change(c, out, SERIES_ROWS, 0);
        if (trim == NULL)
            return false;
        trim->needless = out->commit.first_row - 1;
    }
    for (uint64_t position = out->commit.first_new_row; position < fb->keys.end;) {
        change *page = add_change(c, out, SERIES_ROWS, 0);
        if (page == NULL)
            return false;
        size_t start = buffer_begin_sized(&page->run);
        position = key_rows_copy_page(&fb->rows, position, fb->keys.end, &page->run);
        buffer_end_sized(&page->run, start);
        page->number = position - 1;
        if (page->run.failed)
            return fail_memory(c->fault);
    }
    return true;
}

bool key_changes_prepare(call *c, bool ends_log, key_changes *out) {
    feedback *fb = c->entry->feedback;
    STAILQ_INIT(&out->changes);
    if (fb != NULL && c->shared->journal.background_count == 0 &&
        STAILQ_EMPTY(&c->entry->ledger.holdback.changes))
        fb->log.first_cited_before = 0;
    if (fb == NULL || !key_record_is_due(fb, ends_log))
        return true;
    if (!pace_allows(&c->pace, (fb->keys.end - fb->log.first_new) * WORK_PER_KEY, c->fault))
        return false;
    if (add_record(c, ends_log, out) && add_rows(c, out))
        return true;
    key_changes_discard(out);
    return false;
}

static change *take_first(key_changes *prepared) {
    change *first = STAILQ_FIRST(&prepared->changes);
    if (first != NULL)
        STAILQ_REMOVE_HEAD(&prepared->changes, link);
    return first;
}

void key_changes_submit(call *c, key_changes *prepared) {
    if (!STAILQ_EMPTY(&prepared->changes))
        key_record_note_written(c->entry->feedback, &prepared->commit);
    for (change *next; (next = take_first(prepared)) != NULL;)
        journal_submit(&c->shared->journal, &c->entry->ledger.holdback, next);
}

void key_changes_discard(key_changes *prepared) {
    for (change *next; (next = take_first(prepared)) != NULL;)
        change_destroy(next);
}

void key_changes_note_checkpoint(entry *e, bool in_background) {
    if (e->feedback == NULL)
        return;
    key_log *log = &e->feedback->log;
    if (!in_background)
        log->first_cited_before = 0;
    else if (log->first_cited_before == 0)
        log->first_cited_before = log->first_cited;
    log->first_cited = 0;
}
