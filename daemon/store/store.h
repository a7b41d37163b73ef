/* The state folder: numbered records for each model, in SQLite. The store never looks inside a record.
 * One thread at a time may use a store, but for store_find(). docs/formats.md describes the tables.
 *
 * A model has checkpoint records, which its chains list. It also has some series of records, each numbered by
 * itself, which grow at the end and are deleted from the front. */
#pragma once

#include "daemon/base/place.h"
#include "proto/base/buffer.h"
#include "proto/base/pace.h"

#include <sys/types.h>

typedef struct store store;

typedef enum {
    SERIES_LOG, /* follows the live chain */
    SERIES_KEYS,
    SERIES_ROWS, /* its numbers have gaps, and it is read only by store_find() */
    SERIES_COUNT
} series_kind;

/* The records that make up a model as it is now (the tag is "") or as it was at a restore point. */
typedef struct {
    const char *model;
    const char *tag;
    uint64_t first;
    uint64_t last;
    int64_t time_s;
    history_place place; /* a live chain has only its examples */
    uint64_t marks;
} chain;

/* Callbacks that are given what a folder holds, in this order: each model's live chain, then its records,
 * then its other chains, and last its keys and its log. */
typedef struct {
    void *context;
    bool (*chain)(void *context, const chain *c, fault *f);
    bool (*record)(void *context, span record, fault *f);
    /* `record` is then called for each of its records. */
    bool (*series)(void *context, store *s, series_kind which, const chain *c, fault *f);
} store_reader;

/* The SQL for a folder of an earlier version. */
typedef struct {
    int version;             /* the first that has today's tables */
    const char *for_reading; /* makes its tables look like today's, and writes nothing */
    const char *for_writing; /* changes them, in the transaction that raises the version */
    bool needs_erasing;      /* store_erase() is then due */
} store_upgrade;

/* Creates and locks the folder, and reads it. A folder that is damaged or of a newer format is left as it
 * was. One on a full disk opens all the same. With no folder, the store lives in memory. `upgrade` must
 * outlast the store. */
store *store_open(const char *folder, const store_upgrade *upgrade, const store_reader *reader, fault *f);
void store_close(store *s);

/* Changes go between these two. Once the commit returns they are on disk. After a failure, only close the
 * store. */
bool store_begin(store *s, fault *f);
bool store_commit(store *s, fault *f);

/* Whether the last failure was for want of room on the disk. */
bool store_has_run_out(const store *s);
/* Whether it can write, has its reserve, and finds so many bytes free beside that. */
bool store_has_room(store *s, uint64_t bytes);
/* These two come before and after a commit that deletes. The first gives the reserve up, if the disk is
 * nearly full. The second also lets the reserve grow with the database. */
void store_make_room(store *s);
void store_keep_reserve(store *s);

/* What a drop or a rewrite has deleted stays in the files until store_erase(), which comes between commits.
 * If it has to wait, for room or for another connection, it returns true and store_needs_erasing() stays
 * true. */
bool store_needs_erasing(const store *s);
bool store_erase(store *s, fault *f);

/* Adds a run of records, each preceded by its size in 32 bits, numbering them from `number`. */
bool store_append(store *s, const char *model, uint64_t number, span run, fault *f);
bool store_put_chain(store *s, const chain *c, fault *f);
bool store_remove_chain(store *s, const char *model, const char *tag, fault *f);
/* Notes that these records are the first part of a checkpoint. If the store is opened before
 * store_end_unfinished(), they are deleted. */
bool store_put_unfinished(store *s, const char *model, uint64_t first, uint64_t last, fault *f);
bool store_end_unfinished(store *s, const char *model, fault *f);
/* Deletes a series' records up to `last_deleted`, and adds those of `run`, which may be empty. */
bool store_extend(store *s, const char *model, series_kind which, uint64_t last_deleted, uint64_t number,
                  span run, fault *f);
/* Deletes the model's records that are part of no chain. */
bool store_collect(store *s, const char *model, fault *f);
bool store_drop(store *s, const char *model, fault *f);
/* Appends what is to take a record's place, or nothing if it stays. */
typedef bool record_editor(span record, buffer *out, fault *f);
/* Calls the editor for each of the model's checkpoint records. */
bool store_rewrite(store *s, const char *model, record_editor *edit, fault *f);

/* Appends the chain's first records to `run`, in the form that store_append() takes, until it has
 * `enough_bytes`. */
bool store_read(store *s, const chain *c, size_t enough_bytes, buffer *run, fault *f);
/* Appends the first record of a series whose number is at least `*number`, and sets that. It sees what has
 * been committed. Any thread may call it at any time, for a store that has a folder, and so may a
 * store_reader. */
bool store_find(store *s, const char *model, series_kind which, uint64_t *number, buffer *record, fault *f);

/* Creates the folder and its parents if need be, and locks its file `lock_name`, or with NULL the folder
 * itself, for as long as `fd` stays open. The fault's message starts with the folder's path. */
bool folder_lock(const char *path, mode_t mode, const char *lock_name, int *fd, fault *f);

/* Maps a new copy, which takes room in the folder until it is unmapped. One thread at a time may call it for
 * a folder. It gives up once the pace is abandoned. */
bool backup_map(const char *folder, pace *p, span *copy, fault *f);
/* Deletes what a crash has left of a copy in the making. */
void backup_clear(int folder_fd);
