/* What the files of the store share. */
#pragma once

#include "daemon/store/buffered_wal.h"
#include "daemon/store/store.h"
#include "proto/wire/limits.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <sqlite3.h>

/* A series is a chain under its model's name with an ending such as "+log", and an unfinished checkpoint is a
 * chain with this tag. No name or tag has a plus sign. It sorts before all that they do have, so a series
 * comes straight after its model. */
#define UNFINISHED_TAG "+unfinished"
/* A chain of no model with this tag says that store_erase() is due. */
#define ERASE_TAG "+erase"

#define NEXT_RECORD_SQL                                                                                      \
    "SELECT number, checksum, body FROM records WHERE model = ?1 AND number >= ?2 ORDER BY number LIMIT 1"

enum { BUSY_MS = 5000, BRIEF_BUSY_MS = 100 };

typedef enum {
    SQL_BEGIN,
    SQL_COMMIT,
    SQL_APPEND,
    SQL_PUT_CHAIN,
    SQL_REMOVE_CHAIN,
    SQL_COLLECT,
    SQL_DROP_CHAINS,
    SQL_READ,
    SQL_TRIM,
    SQL_EXTENT,
    SQL_NEXT,
    SQL_REWRITE,
    SQL_PAGE_COUNT,
    SQL_STATEMENTS
} statement;

struct store {
    sqlite3 *db; /* NULL while a full disk keeps it from being prepared */
    const store_upgrade *upgrade;
    buffered_wal files;
    sqlite3_stmt *statements[SQL_STATEMENTS];
    int folder_fd;
    int file_fd; /* of the database, or -1. Closing it would end SQLite's locks, so it outlasts the
                    connections. */
    char path[PATH_MAX];
    size_t page_bytes; /* these two are of the database */
    uint64_t allocated_bytes;
    uint64_t reserved_bytes;
    bool has_run_out;
    bool needs_erasing;

    bool is_loading;
    pthread_mutex_t read_lock; /* over these two, which store_find() opens when it is first needed */
    sqlite3 *read_db;
    sqlite3_stmt *find;
};

typedef struct {
    char text[MAX_NAME_BYTES + 8];
} series_name;

series_name name_of_series(const char *model, series_kind which);

/* Fills the fault with the cause of the connection's last error. Always returns false. */
bool database_fail(store *s, const char *doing, fault *f);
bool database_run(store *s, const char *sql, const char *doing, fault *f);
bool database_read_number(store *s, const char *sql, int *number, fault *f);
/* Connects for writing, and brings the database to this version, unless that has been done. */
bool database_prepare(store *s, fault *f);
/* The statement, reset, with `model` as its first parameter unless that is NULL. */
sqlite3_stmt *database_statement(store *s, statement which, const char *model, fault *f);
/* Runs a statement that gives no rows. NULL stands for one that database_statement() has failed to give;
 * SQLite ignores what is bound to that. */
bool database_write(store *s, sqlite3_stmt *prepared, fault *f);
void database_close(store *s);

uint64_t record_checksum(const char *model, uint64_t number, span record);
uint64_t chain_checksum(const chain *c);

/* Gives the body of the record that a query is at, which selects a number, a checksum and a body. */
bool record_take_checked(sqlite3_stmt *query, const char *model, span *record, fault *f);

bool store_load(store *s, const store_reader *reader, fault *f);
void store_close_read_db(store *s);
bool store_note_erasure(store *s, fault *f);

uint64_t room_wanted_in_reserve(const store *s);
/* Call it just before a commit. */
bool room_allocate_database(store *s, fault *f);

static inline bool is_lack_of_room(int system_error) {
    return system_error == ENOSPC || system_error == EDQUOT;
}
