/* Opening, locking and closing the state folder. */
#include "daemon/store/database.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define STORE_VERSION 10
#define APPLICATION_ID 1346588756 /* "PCPT" */
#define TEXT(number) #number
#define PRAGMA(name, number) "PRAGMA " name " = " TEXT(number) ";"

static const char schema[] =
    "PRAGMA page_size = 4096; PRAGMA auto_vacuum = INCREMENTAL; BEGIN;"
    "CREATE TABLE records (model TEXT NOT NULL, number INTEGER NOT NULL, checksum INTEGER NOT NULL,"
    " body BLOB NOT NULL, UNIQUE (model, number));"
    "CREATE TABLE chains (model TEXT NOT NULL, tag TEXT NOT NULL, first INTEGER NOT NULL,"
    " last INTEGER NOT NULL, time INTEGER NOT NULL, examples INTEGER NOT NULL, checksum INTEGER NOT NULL,"
    " branch INTEGER NOT NULL DEFAULT 0, edition INTEGER NOT NULL DEFAULT 0,"
    " marks INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (model, tag))"
    " WITHOUT ROWID;" PRAGMA("application_id", APPLICATION_ID) PRAGMA("user_version", STORE_VERSION) "COMMIT";

/* Debian's build zeroes deleted pages, which would write every folded record twice more. The checkpoint puts
 * on disk whatever a failed sync had left only in the kernel's cache, before any of it is called a duplicate.
 * It does not wait long for another program's reading. */
static const char for_writing[] =
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = OFF;"
    "PRAGMA wal_autocheckpoint = 512; PRAGMA journal_size_limit = 33554432;"
    "PRAGMA busy_timeout = 100; PRAGMA wal_checkpoint(TRUNCATE); PRAGMA busy_timeout = 5000";

/* The log still has all that a checkpoint which a crash cut short was to hold. */
static const char discarding_unfinished[] =
    "BEGIN; DELETE FROM records WHERE rowid IN (SELECT records.rowid FROM chains JOIN records USING (model)"
    " WHERE tag = '" UNFINISHED_TAG "' AND number BETWEEN first AND last);"
    "DELETE FROM chains WHERE tag = '" UNFINISHED_TAG "'; COMMIT";

static bool connect(store *s, fault *f) {
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(s->path, &s->db, flags, s->files.name) != SQLITE_OK)
        return database_fail(s, "open", f);
    sqlite3_busy_timeout(s->db, BUSY_MS);
    return true;
}

/* An empty database has version 0. */
static bool check_format(store *s, int *version, fault *f) {
    int tables = 0;
    int application = 0;
    if (!database_read_number(s, "SELECT count(*) FROM sqlite_schema", &tables, f) ||
        !database_read_number(s, "PRAGMA application_id", &application, f) ||
        !database_read_number(s, "PRAGMA user_version", version, f))
        return false;
    if (tables == 0 && application == 0 && *version == 0)
        return true;
    if (application != APPLICATION_ID || *version < 1)
        return fail(f, FAULT_SYSTEM, "%s is not a perceptd database", s->path);
    return *version <= STORE_VERSION ||
           fail(f, FAULT_SYSTEM, "%s has format version %d, which is newer than this daemon's %d", s->path,
                *version, STORE_VERSION);
}

static bool load(store *s, int version, const store_reader *reader, fault *f) {
    if (version < s->upgrade->version && !database_run(s, s->upgrade->for_reading, "read", f))
        return false;
    return store_load(s, reader, f);
}

static bool connect_to_read(store *s, bool had_log, fault *f) {
    if (!connect(s, f))
        return false;
    sqlite3_db_config(s->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, had_log, NULL);
    return true;
}

/* Reads through a connection that writes nothing: exclusive locking keeps it from the shared-memory file, and
 * it does not checkpoint a log that it found. If another program has the database open, that file is in use
 * anyway, and the lock cannot be had. */
static bool inspect(store *s, const store_reader *reader, fault *f) {
    static const char locking[] =
        "PRAGMA busy_timeout = 0; PRAGMA locking_mode = EXCLUSIVE; PRAGMA user_version";
    bool had_log = faccessat(s->folder_fd, "state.db-wal", F_OK, 0) == 0;
    bool ok = connect_to_read(s, had_log, f);
    if (ok && sqlite3_exec(s->db, locking, NULL, NULL, NULL) == SQLITE_BUSY) {
        database_close(s);
        ok = connect_to_read(s, had_log, f);
    }
    int version = 0;
    ok = ok && check_format(s, &version, f) && (version == 0 || load(s, version, reader, f));
    database_close(s);
    return ok;
}

/* The new number keeps out a release which could not read the records to come. */
static bool upgrade_tables(store *s, int version, fault *f) {
    const store_upgrade *u = s->upgrade;
    return database_run(s, "BEGIN", "write", f) &&
           (version >= u->version || (database_run(s, u->for_writing, "write", f) &&
                                      (!u->needs_erasing || store_note_erasure(s, f)))) &&
           database_run(s, PRAGMA("user_version", STORE_VERSION) "COMMIT", "write", f);
}

static bool connect_to_write(store *s, fault *f) {
    int version = 0;
    if (!connect(s, f) || !check_format(s, &version, f))
        return false;
    if ((version == 0 && !database_run(s, schema, "create", f)) || !database_run(s, for_writing, "write", f))
        return false;
    if (version > 0 && version < STORE_VERSION && !upgrade_tables(s, version, f))
        return false;
    int page_bytes = 0;
    if (!database_run(s, discarding_unfinished, "write", f) ||
        !database_read_number(s, "PRAGMA page_size", &page_bytes, f))
        return false;
    s->page_bytes = (size_t)page_bytes;
    if (s->file_fd < 0)
        s->file_fd = open(s->path, O_RDWR | O_CLOEXEC);
    return (s->file_fd >= 0 && fsync(s->folder_fd) == 0) ||
           fail(f, FAULT_SYSTEM, "%s: cannot sync: %s", s->path, strerror(errno));
}

bool database_prepare(store *s, fault *f) {
    if (s->db != NULL)
        return true;
    s->has_run_out = false;
    if (connect_to_write(s, f))
        return true;
    database_close(s);
    return false;
}

static bool open_folder(store *s, const char *folder, const store_reader *reader, fault *f) {
    if (!folder_lock(folder, 0700, NULL, &s->folder_fd, f))
        return fail_at(f, "the state folder ");
    /* Absolute, so that SQLite takes no folder's name for a URI. */
    char absolute[PATH_MAX];
    if (realpath(folder, absolute) == NULL ||
        snprintf(s->path, sizeof s->path, "%s/state.db", absolute) >= (int)sizeof s->path)
        return fail(f, FAULT_SYSTEM, "the state folder's path is too long: %s", folder);
    if (!inspect(s, reader, f))
        return false;
    backup_clear(s->folder_fd);
    return database_prepare(s, f) || store_has_run_out(s);
}

static bool open_database(store *s, const char *folder, const store_reader *reader, fault *f) {
    int status = buffered_wal_register(&s->files);
    if (status != SQLITE_OK)
        return fail(f, FAULT_SYSTEM, "cannot start SQLite: %s", sqlite3_errstr(status));
    if (folder != NULL)
        return open_folder(s, folder, reader, f);
    return connect(s, f) && database_run(s, schema, "create", f);
}

store *store_open(const char *folder, const store_upgrade *upgrade, const store_reader *reader, fault *f) {
    store *s = malloc(sizeof *s);
    if (s == NULL)
        return no_object(fail_memory(f));
    *s = (store){.upgrade = upgrade,
                 .folder_fd = -1,
                 .file_fd = -1,
                 .path = ":memory:",
                 .read_lock = PTHREAD_MUTEX_INITIALIZER};
    if (open_database(s, folder, reader, f))
        return s;
    store_close(s);
    return NULL;
}

void store_close(store *s) {
    if (s == NULL)
        return;
    store_close_read_db(s); /* first, since only the last connection to close folds SQLite's log away */
    pthread_mutex_destroy(&s->read_lock);
    database_close(s);
    buffered_wal_unregister(&s->files);
    if (s->file_fd >= 0)
        close(s->file_fd);
    if (s->folder_fd >= 0)
        close(s->folder_fd);
    free(s);
}
