/* The changes that a transaction can make. */
#include "daemon/store/database.h"

static bool put_record(store *s, statement how, const char *model, uint64_t number, span record, fault *f) {
    sqlite3_stmt *put = database_statement(s, how, model, f);
    sqlite3_bind_int64(put, 2, (int64_t)number);
    sqlite3_bind_int64(put, 3, (int64_t)record_checksum(model, number, record));
    sqlite3_bind_blob64(put, 4, record.data, record.size, SQLITE_STATIC);
    return database_write(s, put, f);
}

bool store_note_erasure(store *s, fault *f) {
    s->needs_erasing = true;
    return store_put_chain(s, &(chain){"", ERASE_TAG}, f);
}

bool store_append(store *s, const char *model, uint64_t number, span run, fault *f) {
    for (span record; span_take_sized(&run, &record); number++)
        if (!put_record(s, SQL_APPEND, model, number, record, f))
            return false;
    return true;
}

/* Sets `number` to that of the first record from there on, or to 0. One that is damaged stays so. */
static bool edit_next(store *s, const char *model, record_editor *edit, uint64_t *number, buffer *out,
                      fault *f) {
    sqlite3_stmt *next = database_statement(s, SQL_NEXT, model, f);
    if (next == NULL)
        return false;
    sqlite3_bind_int64(next, 2, (int64_t)*number);
    int status = sqlite3_step(next);
    *number = status == SQLITE_ROW ? (uint64_t)sqlite3_column_int64(next, 0) : 0;
    bool ok = status == SQLITE_ROW || status == SQLITE_DONE || database_fail(s, "commit", f);
    span record;
    if (status == SQLITE_ROW && record_take_checked(next, model, &record, &(fault){0}))
        ok = edit(record, out, f);
    sqlite3_reset(next);
    return ok;
}

bool store_rewrite(store *s, const char *model, record_editor *edit, fault *f) {
    scoped_buffer edited = {0};
    bool ok = true;
    for (uint64_t number = 1; ok; number++) {
        buffer_clear(&edited);
        ok = edit_next(s, model, edit, &number, &edited, f);
        if (number == 0)
            break;
        ok = ok && (edited.size == 0 || put_record(s, SQL_REWRITE, model, number, buffer_span(&edited), f));
    }
    return ok && store_note_erasure(s, f);
}

bool store_put_chain(store *s, const chain *c, fault *f) {
    sqlite3_stmt *put = database_statement(s, SQL_PUT_CHAIN, c->model, f);
    const uint64_t numbers[] = {c->first,          c->last,         (uint64_t)c->time_s, c->place.examples,
                                chain_checksum(c), c->place.branch, c->place.edition,    c->marks};
    sqlite3_bind_text(put, 2, c->tag, -1, SQLITE_STATIC);
    for (int i = 0; i < (int)COUNT_OF(numbers); i++)
        sqlite3_bind_int64(put, 3 + i, (int64_t)numbers[i]);
    return database_write(s, put, f);
}

bool store_remove_chain(store *s, const char *model, const char *tag, fault *f) {
    sqlite3_stmt *remove = database_statement(s, SQL_REMOVE_CHAIN, model, f);
    sqlite3_bind_text(remove, 2, tag, -1, SQLITE_STATIC);
    return database_write(s, remove, f);
}

bool store_put_unfinished(store *s, const char *model, uint64_t first, uint64_t last, fault *f) {
    return store_put_chain(s, &(chain){model, UNFINISHED_TAG, first, last}, f);
}

bool store_end_unfinished(store *s, const char *model, fault *f) {
    return store_remove_chain(s, model, UNFINISHED_TAG, f);
}

/* Makes a series' chain list the records that it has now, so that the loss of one would be noticed. */
static bool list_series(store *s, const series_name *name, fault *f) {
    sqlite3_stmt *extent = database_statement(s, SQL_EXTENT, name->text, f);
    if (extent == NULL)
        return false;
    if (sqlite3_step(extent) != SQLITE_ROW)
        return database_fail(s, "commit", f);
    chain c = {name->text, "", (uint64_t)sqlite3_column_int64(extent, 0),
               (uint64_t)sqlite3_column_int64(extent, 1)};
    sqlite3_reset(extent);
    return c.last > 0 ? store_put_chain(s, &c, f) : store_remove_chain(s, name->text, "", f);
}

static bool trim_series(store *s, const series_name *name, uint64_t last, fault *f) {
    sqlite3_stmt *trim = database_statement(s, SQL_TRIM, name->text, f);
    sqlite3_bind_int64(trim, 2, (int64_t)last);
    return database_write(s, trim, f);
}

bool store_extend(store *s, const char *model, series_kind which, uint64_t last_deleted, uint64_t number,
                  span run, fault *f) {
    series_name name = name_of_series(model, which);
    return (last_deleted == 0 || trim_series(s, &name, last_deleted, f)) &&
           store_append(s, name.text, number, run, f) && list_series(s, &name, f);
}

bool store_collect(store *s, const char *model, fault *f) {
    return database_write(s, database_statement(s, SQL_COLLECT, model, f), f);
}

bool store_drop(store *s, const char *model, fault *f) {
    if (!database_write(s, database_statement(s, SQL_DROP_CHAINS, model, f), f))
        return false;
    for (series_kind which = 0; which < SERIES_COUNT; which++)
        if (!store_extend(s, model, which, INT64_MAX, 0, span_of(""), f))
            return false;
    return store_collect(s, model, f) && store_note_erasure(s, f);
}
