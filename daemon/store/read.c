/* Reads chains and records, and checks every one. */
#include "daemon/store/database.h"

#include "proto/base/text.h"
#include "proto/wire/limits.h"

#include <inttypes.h>
#include <stdio.h>

static bool is_log(const chain *c) {
    const char *ending = strchr(c->model, LOG_ENDING[0]);
    return ending != NULL && strcmp(ending, LOG_ENDING) == 0;
}

static span owner_of(const chain *c) {
    return (span){c->model, strlen(c->model) - (is_log(c) ? strlen(LOG_ENDING) : 0)};
}

static bool blame_record(const store *s, const chain *c, uint64_t number, fault *f) {
    return fail_at(f, "%s: %srecord %" PRIu64 " of model %s ", s->path, is_log(c) ? "log " : "", number,
                   QUOTE(owner_of(c)));
}

static bool next_record(store *s, sqlite3_stmt *query, const chain *c, uint64_t number, span *record,
                        fault *f) {
    int status = sqlite3_step(query);
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        return fail(f, FAULT_SYSTEM, "is damaged: %s", sqlite3_errmsg(s->db));
    if (status == SQLITE_DONE || (uint64_t)sqlite3_column_int64(query, 0) != number)
        return fail(f, FAULT_SYSTEM, "is missing");
    record->data = sqlite3_column_blob(query, 2);
    record->size = (size_t)sqlite3_column_bytes(query, 2);
    return (uint64_t)sqlite3_column_int64(query, 1) == record_checksum(c->model, number, *record) ||
           fail(f, FAULT_SYSTEM, "is damaged: its checksum is wrong");
}

static bool read_chain(store *s, const chain *c, size_t enough_bytes, const store_reader *reader, fault *f) {
    sqlite3_stmt *query = database_statement(s, SQL_READ, c->model, f);
    if (query == NULL)
        return false;
    sqlite3_bind_int64(query, 2, (int64_t)c->first);
    sqlite3_bind_int64(query, 3, (int64_t)c->last);
    bool ok = true;
    size_t bytes = 0;
    for (uint64_t number = c->first; ok && number <= c->last && bytes < enough_bytes; number++) {
        span record = {0};
        ok = next_record(s, query, c, number, &record, f);
        if (ok && !reader->record(reader->context, record, f))
            ok = fail_at(f, "cannot be loaded: ");
        if (!ok)
            blame_record(s, c, number, f);
        bytes += record.size;
    }
    sqlite3_reset(query);
    return ok;
}

static bool add_to_run(void *run, span record, fault *f) {
    return (buffer_append(run, &(uint32_t){(uint32_t)record.size}, sizeof(uint32_t)) &&
            buffer_append(run, record.data, record.size)) ||
           fail_memory(f);
}

bool store_read(store *s, const chain *c, size_t enough_bytes, buffer *run, fault *f) {
    return read_chain(s, c, enough_bytes, &(store_reader){.context = run, .record = add_to_run}, f);
}

static const char *column_text(sqlite3_stmt *query, int place) {
    const unsigned char *text = sqlite3_column_text(query, place);
    return text ? (const char *)text : "";
}

static bool show_log(const chain *c, const store_reader *reader, fault *f) {
    char model[MAX_NAME_BYTES + 1];
    span owner = owner_of(c);
    snprintf(model, sizeof model, "%.*s", (int)owner.size, owner.data);
    return reader->log(reader->context, &(chain){model, "", c->first, c->last}, f);
}

static bool load_chain(store *s, sqlite3_stmt *query, const store_reader *reader, fault *f) {
    chain c = {
        .model = column_text(query, 0),
        .tag = column_text(query, 1),
        .first = (uint64_t)sqlite3_column_int64(query, 2),
        .last = (uint64_t)sqlite3_column_int64(query, 3),
        .time_s = sqlite3_column_int64(query, 4),
        .examples = (uint64_t)sqlite3_column_int64(query, 5),
    };
    if ((uint64_t)sqlite3_column_int64(query, 6) != chain_checksum(&c))
        return fail(f, FAULT_SYSTEM, "%s: the list of records of model %s is damaged: its checksum is wrong",
                    s->path, QUOTE(owner_of(&c)));
    if (strcmp(c.tag, UNFINISHED_TAG) == 0)
        return true;
    if (!(is_log(&c) ? show_log(&c, reader, f) : reader->chain(reader->context, &c, f)))
        return false;
    return c.tag[0] != '\0' || read_chain(s, &c, SIZE_MAX, reader, f);
}

static bool refuse_stray(store *s, sqlite3_stmt *query, const store_reader *reader, fault *f) {
    (void)reader;
    fault_set(f, FAULT_SYSTEM, "is damaged: the model's list of records does not hold it");
    return blame_record(s, &(chain){.model = column_text(query, 0)}, (uint64_t)sqlite3_column_int64(query, 1),
                        f);
}

static bool each_row(store *s, const char *sql,
                     bool (*take)(store *, sqlite3_stmt *, const store_reader *, fault *),
                     const store_reader *reader, fault *f) {
    sqlite3_stmt *query = NULL;
    int status = sqlite3_prepare_v2(s->db, sql, -1, &query, NULL);
    bool ok = status == SQLITE_OK || database_fail(s, "read", f);
    while (ok && (status = sqlite3_step(query)) != SQLITE_DONE)
        ok = status == SQLITE_ROW ? take(s, query, reader, f) : database_fail(s, "read", f);
    sqlite3_finalize(query);
    return ok;
}

bool store_load(store *s, const store_reader *reader, fault *f) {
    static const char strays[] = "SELECT model, number FROM records WHERE NOT EXISTS (SELECT 1 FROM chains"
                                 " WHERE model = records.model AND tag IN ('', '" UNFINISHED_TAG "')"
                                 " AND last >= number)";
    static const char chains[] = "SELECT model, tag, first, last, time, examples, checksum FROM chains"
                                 " ORDER BY model, tag <> '', time, last";
    return each_row(s, chains, load_chain, reader, f) && each_row(s, strays, refuse_stray, reader, f);
}
