/* What the files of the store share. */
#pragma once

#include "daemon/store/buffered_wal.h"
#include "daemon/store/store.h"
#include "proto/wire/limits.h"

#include <limits.h>
#include <pthread.h>
#include <sqlite3.h>

/* A series is a chain under its model's name with an ending such as "+log", and an unfinished checkpoint is a
 * chain with this tag. No name or tag has a plus sign. It sorts before all that they do have, so a series
 * comes straight after its model. */
#define UNFINISHED_TAG "+unfinished"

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
    SQL_STATEMENTS
} statement;

struct store {
    sqlite3 *db;
    buffered_wal files;
    sqlite3_stmt *statements[SQL_STATEMENTS];
    int folder_fd;
    char path[PATH_MAX];

    bool is_loading;
    pthread_mutex_t finder_lock; /* over these two, which store_find() opens when it is first needed */
    sqlite3 *finder;
    sqlite3_stmt *find;
};

typedef struct {
    char text[MAX_NAME_BYTES + 8];
} series_name;

series_name name_of_series(const char *model, series_kind which);

/* Names the cause of the connection's last error, and is false. */
bool database_fail(const store *s, const char *doing, fault *f);
bool database_run(store *s, const char *sql, const char *doing, fault *f);
/* The statement, reset, with `model` as its first parameter unless that is NULL. */
sqlite3_stmt *database_statement(store *s, statement which, const char *model, fault *f);
void database_close(store *s);

uint64_t record_checksum(const char *model, uint64_t number, span record);
uint64_t chain_checksum(const chain *c);

bool store_load(store *s, const store_reader *reader, fault *f);
void store_close_finder(store *s);
