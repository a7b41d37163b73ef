#include "daemon/store/database.h"

static bool run_once(store *s, sqlite3_stmt *prepared, fault *f) {
    if (prepared == NULL)
        return false;
    bool ok = sqlite3_step(prepared) == SQLITE_DONE || database_fail(s, "commit", f);
    sqlite3_reset(prepared);
    return ok;
}

bool store_begin(store *s, fault *f) {
    return run_once(s, database_statement(s, SQL_BEGIN, NULL, f), f);
}

bool store_commit(store *s, fault *f) {
    return run_once(s, database_statement(s, SQL_COMMIT, NULL, f), f);
}

bool store_append(store *s, const char *model, uint64_t number, span run, fault *f) {
    for (span record; span_take_sized(&run, &record); number++) {
        sqlite3_stmt *insert = database_statement(s, SQL_APPEND, model, f);
        if (insert == NULL)
            return false;
        sqlite3_bind_int64(insert, 2, (int64_t)number);
        sqlite3_bind_int64(insert, 3, (int64_t)record_checksum(model, number, record));
        sqlite3_bind_blob64(insert, 4, record.data, record.size, SQLITE_STATIC);
        if (!run_once(s, insert, f))
            return false;
    }
    return true;
}

bool store_put_chain(store *s, const chain *c, fault *f) {
    sqlite3_stmt *put = database_statement(s, SQL_PUT_CHAIN, c->model, f);
    if (put == NULL)
        return false;
    const uint64_t numbers[] = {c->first,          c->last,         (uint64_t)c->time_s, c->place.examples,
                                chain_checksum(c), c->place.branch, c->place.edition,    c->marks};
    sqlite3_bind_text(put, 2, c->tag, -1, SQLITE_STATIC);
    for (int i = 0; i < (int)COUNT_OF(numbers); i++)
        sqlite3_bind_int64(put, 3 + i, (int64_t)numbers[i]);
    return run_once(s, put, f);
}

bool store_remove_chain(store *s, const char *model, const char *tag, fault *f) {
    sqlite3_stmt *remove = database_statement(s, SQL_REMOVE_CHAIN, model, f);
    if (remove != NULL)
        sqlite3_bind_text(remove, 2, tag, -1, SQLITE_STATIC);
    return run_once(s, remove, f);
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
    if (trim != NULL)
        sqlite3_bind_int64(trim, 2, (int64_t)last);
    return run_once(s, trim, f);
}

bool store_extend(store *s, const char *model, series_kind which, uint64_t last_deleted, uint64_t number,
                  span run, fault *f) {
    series_name name = name_of_series(model, which);
    return (last_deleted == 0 || trim_series(s, &name, last_deleted, f)) &&
           store_append(s, name.text, number, run, f) && list_series(s, &name, f);
}

bool store_collect(store *s, const char *model, fault *f) {
    return run_once(s, database_statement(s, SQL_COLLECT, model, f), f);
}

/* Checkpoints leave free pages for the next records to take. A dropped model's pages go back to the file
 * system. */
bool store_drop(store *s, const char *model, fault *f) {
    if (!run_once(s, database_statement(s, SQL_DROP_CHAINS, model, f), f))
        return false;
    for (series_kind which = 0; which < SERIES_COUNT; which++)
        if (!store_extend(s, model, which, INT64_MAX, 0, span_of(""), f))
            return false;
    return store_collect(s, model, f) && database_run(s, "PRAGMA incremental_vacuum", "commit", f);
}
