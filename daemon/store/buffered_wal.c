/* Writes are held back only until the file is next synced, read, measured, cut or closed. SQLite syncs the
 * log before a commit counts for anyone, so a write that fails still fails its commit. Without powersafe
 * overwrite it pads a commit after that sync, so nothing is held back there. */
#include "daemon/store/buffered_wal.h"

#include <stdalign.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

enum { BUFFER_BYTES = 120 << 10 }; /* SQLite's own files take under 128 KiB at a time */

/* Lies after the usual VFS's part of the file, which then points at these methods. */
typedef struct {
    sqlite3_io_methods methods;
    const sqlite3_io_methods *usual;
    sqlite3_int64 offset;
    int size;
    char bytes[BUFFER_BYTES];
} held_writes;

static held_writes *held_of(sqlite3_file *file) {
    return (held_writes *)file->pMethods;
}

static int flush(sqlite3_file *file) {
    held_writes *held = held_of(file);
    int size = held->size;
    held->size = 0;
    return size > 0 ? held->usual->xWrite(file, held->bytes, size, held->offset) : SQLITE_OK;
}

static int write_file(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset) {
    held_writes *held = held_of(file);
    if (offset != held->offset + held->size || held->size + size > BUFFER_BYTES) {
        int status = flush(file);
        if (status != SQLITE_OK)
            return status;
        held->offset = offset;
    }
    if (size > BUFFER_BYTES)
        return held->usual->xWrite(file, bytes, size, offset);
    memcpy(held->bytes + held->size, bytes, (size_t)size);
    held->size += size;
    return SQLITE_OK;
}

static int read_file(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset) {
    int status = flush(file);
    return status == SQLITE_OK ? held_of(file)->usual->xRead(file, bytes, size, offset) : status;
}

static int sync_file(sqlite3_file *file, int flags) {
    int status = flush(file);
    return status == SQLITE_OK ? held_of(file)->usual->xSync(file, flags) : status;
}

static int measure_file(sqlite3_file *file, sqlite3_int64 *size) {
    int status = flush(file);
    return status == SQLITE_OK ? held_of(file)->usual->xFileSize(file, size) : status;
}

static int cut_file(sqlite3_file *file, sqlite3_int64 size) {
    int status = flush(file);
    return status == SQLITE_OK ? held_of(file)->usual->xTruncate(file, size) : status;
}

static int close_file(sqlite3_file *file) {
    int flushed = flush(file);
    int closed = held_of(file)->usual->xClose(file);
    return flushed == SQLITE_OK ? closed : flushed;
}

static size_t held_offset(const sqlite3_vfs *usual) {
    return ((size_t)usual->szOsFile + alignof(held_writes) - 1) / alignof(held_writes) * alignof(held_writes);
}

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags, int *out_flags) {
    sqlite3_vfs *usual = ((buffered_wal *)vfs)->usual;
    int status = usual->xOpen(usual, name, file, flags, out_flags);
    if (status != SQLITE_OK || !(flags & SQLITE_OPEN_WAL) ||
        !(file->pMethods->xDeviceCharacteristics(file) & SQLITE_IOCAP_POWERSAFE_OVERWRITE))
        return status;
    held_writes *held = (held_writes *)(void *)((char *)file + held_offset(usual));
    held->usual = file->pMethods;
    held->offset = held->size = 0;
    held->methods = *held->usual;
    held->methods.xWrite = write_file;
    held->methods.xRead = read_file;
    held->methods.xSync = sync_file;
    held->methods.xFileSize = measure_file;
    held->methods.xTruncate = cut_file;
    held->methods.xClose = close_file;
    file->pMethods = &held->methods;
    return SQLITE_OK;
}

int buffered_wal_register(buffered_wal *b) {
    b->usual = sqlite3_vfs_find(NULL);
    if (b->usual == NULL)
        return SQLITE_ERROR;
    snprintf(b->name, sizeof b->name, "buffered-%p", (void *)b);
    b->vfs = *b->usual;
    b->vfs.zName = b->name;
    b->vfs.szOsFile = (int)(held_offset(b->usual) + sizeof(held_writes));
    b->vfs.xOpen = open_file;
    return sqlite3_vfs_register(&b->vfs, 0);
}

void buffered_wal_unregister(buffered_wal *b) {
    if (b->usual != NULL)
        sqlite3_vfs_unregister(&b->vfs);
}
