#include "daemon/store/database.h"

#include <stdio.h>
#include <xxhash.h>

static const char *const texts[SQL_STATEMENTS] = {
    [SQL_BEGIN] = "BEGIN IMMEDIATE",
    [SQL_COMMIT] = "COMMIT",
    [SQL_APPEND] = "INSERT INTO records (model, number, checksum, body) VALUES (?1, ?2, ?3, ?4)",
    [SQL_PUT_CHAIN] =
        "REPLACE INTO chains (model, tag, first, last, time, examples, checksum, branch, edition, marks)"
        " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)",
    [SQL_REMOVE_CHAIN] = "DELETE FROM chains WHERE model = ?1 AND tag = ?2",
    [SQL_COLLECT] = "DELETE FROM records WHERE model = ?1 AND NOT EXISTS"
                    " (SELECT 1 FROM chains WHERE model = ?1 AND records.number BETWEEN first AND last)",
    [SQL_DROP_CHAINS] = "DELETE FROM chains WHERE model = ?1",
    [SQL_READ] = "SELECT number, checksum, body FROM records WHERE model = ?1 AND number BETWEEN ?2 AND ?3"
                 " ORDER BY number",
    [SQL_TRIM] = "DELETE FROM records WHERE model = ?1 AND number <= ?2",
    [SQL_EXTENT] = "SELECT (SELECT min(number) FROM records WHERE model = ?1),"
                   " (SELECT max(number) FROM records WHERE model = ?1)",
    [SQL_NEXT] = NEXT_RECORD_SQL,
    [SQL_REWRITE] = "UPDATE records SET checksum = ?3, body = ?4 WHERE model = ?1 AND number = ?2",
    [SQL_PAGE_COUNT] = "PRAGMA page_count",
};

series_name name_of_series(const char *model, series_kind which) {
    static const char *const endings[] = {
        [SERIES_LOG] = "log", [SERIES_KEYS] = "keys", [SERIES_ROWS] = "rows"};
    series_name name;
    snprintf(name.text, sizeof name.text, "%.*s+%s", MAX_NAME_BYTES, model, endings[which]);
    return name;
}

bool database_fail(store *s, const char *doing, fault *f) {
    /* SQLite keeps no errno for a failed commit, so take the thread's. */
    int system_error = sqlite3_system_errno(s->db) ? sqlite3_system_errno(s->db) : errno;
    int code = sqlite3_errcode(s->db) & 0xFF;
    bool from_system = (code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && system_error != 0;
    /* After a failed sync, nobody knows what is on the disk, whatever the cause. */
    s->has_run_out = code == SQLITE_FULL || (from_system && is_lack_of_room(system_error) &&
                                             sqlite3_extended_errcode(s->db) != SQLITE_IOERR_FSYNC);
    return fail(f, FAULT_SYSTEM, "%s: cannot %s: %s%s%s", s->path, doing, sqlite3_errmsg(s->db),
                from_system ? ": " : "", from_system ? strerror(system_error) : "");
}

bool store_has_run_out(const store *s) {
    return s->has_run_out;
}

bool database_run(store *s, const char *sql, const char *doing, fault *f) {
    return sqlite3_exec(s->db, sql, NULL, NULL, NULL) == SQLITE_OK || database_fail(s, doing, f);
}

bool database_read_number(store *s, const char *sql, int *number, fault *f) {
    sqlite3_stmt *query = NULL;
    bool ok = (sqlite3_prepare_v2(s->db, sql, -1, &query, NULL) == SQLITE_OK &&
               sqlite3_step(query) == SQLITE_ROW) ||
              database_fail(s, "read", f);
    *number = ok ? sqlite3_column_int(query, 0) : 0;
    sqlite3_finalize(query);
    return ok;
}

sqlite3_stmt *database_statement(store *s, statement which, const char *model, fault *f) {
    sqlite3_stmt **prepared = &s->statements[which];
    if (*prepared == NULL && sqlite3_prepare_v2(s->db, texts[which], -1, prepared, NULL) != SQLITE_OK) {
        database_fail(s, "read", f);
        return NULL;
    }
    sqlite3_reset(*prepared);
    if (model != NULL)
        sqlite3_bind_text(*prepared, 1, model, -1, SQLITE_STATIC);
    return *prepared;
}

bool database_write(store *s, sqlite3_stmt *prepared, fault *f) {
    if (prepared == NULL)
        return false;
    bool ok = sqlite3_step(prepared) == SQLITE_DONE || database_fail(s, "commit", f);
    sqlite3_reset(prepared);
    return ok;
}

void database_close(store *s) {
    for (size_t i = 0; i < SQL_STATEMENTS; i++) {
        sqlite3_finalize(s->statements[i]);
        s->statements[i] = NULL;
    }
    sqlite3_close(s->db);
    s->db = NULL;
}

/* The name and number are covered too, so a record cannot pass for another. */
uint64_t record_checksum(const char *model, uint64_t number, span record) {
    return XXH3_64bits_withSeed(record.data, record.size, XXH3_64bits_withSeed(model, strlen(model), number));
}

/* The last three columns add nothing while they are all 0, as in a live chain. */
uint64_t chain_checksum(const chain *c) {
    uint64_t numbers[] = {c->first, c->last, (uint64_t)c->time_s, c->place.examples};
    uint64_t last[] = {c->place.branch, c->place.edition, c->marks};
    uint64_t added = (last[0] | last[1] | last[2]) != 0 ? XXH3_64bits(last, sizeof last) : 0;
    return record_checksum(c->model, XXH3_64bits(numbers, sizeof numbers) ^ added, span_of(c->tag));
}
