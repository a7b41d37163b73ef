/* Reads chains and records, and checks every one. */
#include "daemon/store/database.h"

#include "proto/base/text.h"

#include <inttypes.h>
#include <stdio.h>

static span owner_of(const chain *c) {
    return (span){c->model, strcspn(c->model, "+")};
}

/* SERIES_COUNT for a chain of checkpoints. */
static series_kind series_of(const chain *c) {
    series_kind which = 0;
    while (which < SERIES_COUNT && strcmp(c->model + owner_of(c).size, name_of_series("", which).text) != 0)
        which++;
    return which;
}

static bool blame_record(const store *s, const chain *c, uint64_t number, fault *f) {
    static const char *const kinds[] = {
        [SERIES_LOG] = "log ", [SERIES_KEYS] = "key ", [SERIES_ROWS] = "row ", [SERIES_COUNT] = ""};
    return fail_at(f, "%s: %srecord %" PRIu64 " of model %s ", s->path, kinds[series_of(c)], number,
                   QUOTE(owner_of(c)));
}

bool record_take_checked(sqlite3_stmt *query, const char *model, span *record, fault *f) {
    uint64_t number = (uint64_t)sqlite3_column_int64(query, 0);
    record->data = sqlite3_column_blob(query, 2);
    record->size = (size_t)sqlite3_column_bytes(query, 2);
    return (uint64_t)sqlite3_column_int64(query, 1) == record_checksum(model, number, *record) ||
           fail(f, FAULT_SYSTEM, "is damaged: its checksum is wrong");
}

static bool next_record(store *s, sqlite3_stmt *query, const chain *c, uint64_t number, span *record,
                        fault *f) {
    int status = sqlite3_step(query);
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        return fail(f, FAULT_SYSTEM, "is damaged: %s", sqlite3_errmsg(s->db));
    if (status == SQLITE_DONE || (uint64_t)sqlite3_column_int64(query, 0) != number)
        return fail(f, FAULT_SYSTEM, "is missing");
    return record_take_checked(query, c->model, record, f);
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

/* A connection of its own reads beside the one that writes, so a label never waits for a commit to end. While
 * the store is being loaded there can be no second one. */
static bool open_read_db(store *s, fault *f) {
    if (s->find != NULL)
        return true;
    bool is_open = s->is_loading ||
                   (sqlite3_open_v2(s->path, &s->read_db, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL) ==
                        SQLITE_OK &&
                    sqlite3_busy_timeout(s->read_db, BUSY_MS) == SQLITE_OK);
    sqlite3 *db = s->is_loading ? s->db : s->read_db;
    if (is_open && sqlite3_prepare_v2(db, NEXT_RECORD_SQL, -1, &s->find, NULL) == SQLITE_OK)
        return true;
    fault_set(f, FAULT_SYSTEM, "cannot be read: %s", sqlite3_errmsg(db));
    store_close_read_db(s);
    return false;
}

void store_close_read_db(store *s) {
    sqlite3_finalize(s->find);
    sqlite3_close(s->read_db);
    s->find = NULL;
    s->read_db = NULL;
}

static bool find_record(store *s, const char *name, uint64_t *number, buffer *record, fault *f) {
    span found = {0};
    sqlite3_bind_text(s->find, 1, name, -1, SQLITE_STATIC);
    sqlite3_bind_int64(s->find, 2, (int64_t)*number);
    int status = sqlite3_step(s->find);
    if (status == SQLITE_DONE)
        return fail(f, FAULT_SYSTEM, "is missing");
    if (status != SQLITE_ROW)
        return fail(f, FAULT_SYSTEM, "cannot be read: %s", sqlite3_errmsg(sqlite3_db_handle(s->find)));
    *number = (uint64_t)sqlite3_column_int64(s->find, 0);
    return record_take_checked(s->find, name, &found, f) &&
           (buffer_append(record, found.data, found.size) || fail_memory(f));
}

bool store_find(store *s, const char *model, series_kind which, uint64_t *number, buffer *record, fault *f) {
    series_name name = name_of_series(model, which);
    pthread_mutex_lock(&s->read_lock);
    bool ok = open_read_db(s, f) && find_record(s, name.text, number, record, f);
    sqlite3_reset(s->find);
    pthread_mutex_unlock(&s->read_lock);
    return ok || blame_record(s, &(chain){.model = name.text}, *number, f);
}

static const char *column_text(sqlite3_stmt *query, int place) {
    const unsigned char *text = sqlite3_column_text(query, place);
    return text ? (const char *)text : "";
}

static bool show_series(store *s, const chain *c, const store_reader *reader, fault *f) {
    char model[MAX_NAME_BYTES + 1];
    span owner = owner_of(c);
    snprintf(model, sizeof model, "%.*s", (int)owner.size, owner.data);
    return reader->series(reader->context, s, series_of(c), &(chain){model, "", c->first, c->last}, f);
}

static uint64_t column_number(sqlite3_stmt *query, int place) {
    return (uint64_t)sqlite3_column_int64(query, place);
}

static bool load_chain(store *s, sqlite3_stmt *query, const store_reader *reader, fault *f) {
    chain c = {
        .model = column_text(query, 0),
        .tag = column_text(query, 1),
        .first = column_number(query, 2),
        .last = column_number(query, 3),
        .time_s = sqlite3_column_int64(query, 4),
        .place = {column_number(query, 7), column_number(query, 5), column_number(query, 8)},
        .marks = column_number(query, 9),
    };
    if (column_number(query, 6) != chain_checksum(&c))
        return fail(f, FAULT_SYSTEM, "%s: the list of records of model %s is damaged: its checksum is wrong",
                    s->path, QUOTE(owner_of(&c)));
    s->needs_erasing |= strcmp(c.tag, ERASE_TAG) == 0;
    if (c.tag[0] == '+' || series_of(&c) == SERIES_ROWS)
        return true;
    if (!(series_of(&c) < SERIES_COUNT ? show_series(s, &c, reader, f)
                                       : reader->chain(reader->context, &c, f)))
        return false;
    return c.tag[0] != '\0' || read_chain(s, &c, SIZE_MAX, reader, f);
}

static bool refuse_stray(store *s, sqlite3_stmt *query, const store_reader *, fault *f) {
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
    static const char chains[] = "SELECT * FROM chains ORDER BY model, tag <> '', time, last";
    s->is_loading = true;
    bool ok = each_row(s, chains, load_chain, reader, f) && each_row(s, strays, refuse_stray, reader, f);
    store_close_read_db(s);
    s->is_loading = false;
    return ok;
}
