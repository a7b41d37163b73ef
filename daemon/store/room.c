/* Reserving disk space, so that the daemon can still delete models when the disk is full.
 *
 * Even deleting takes room in SQLite's log, so the folder has a file "reserve" that holds some blocks until
 * then. And the log can be used again only once it has been copied into the database, so the database gets
 * its blocks before each commit that makes it grow. A file system that cannot set blocks aside goes without
 * both. */
#include "daemon/store/database.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define RESERVE_NAME "reserve"

enum {
    SMALLEST_PART_BYTES = 64 << 10,
    LEAST_RESERVE_BYTES = 2 << 20,
    MOST_RESERVE_BYTES = 1 << 30,
    RESERVE_DIVISOR = 16
};

static uint64_t free_bytes(const store *s) {
    struct statvfs disk;
    return fstatvfs(s->folder_fd, &disk) == 0 ? (uint64_t)disk.f_bavail * disk.f_frsize : UINT64_MAX;
}

/* False only if there is no room. */
static bool allocate(int fd, uint64_t from, uint64_t to) {
    return fallocate(fd, FALLOC_FL_KEEP_SIZE, (off_t)from, (off_t)(to - from)) == 0 ||
           !is_lack_of_room(errno);
}

uint64_t room_wanted_in_reserve(const store *s) {
    uint64_t share = s->allocated_bytes / RESERVE_DIVISOR / LEAST_RESERVE_BYTES * LEAST_RESERVE_BYTES;
    return size_min(size_max(share, LEAST_RESERVE_BYTES), MOST_RESERVE_BYTES);
}

/* The byte that is written shows that the disk takes writes at all. Fails only if there is no room. After any
 * other error, as when another user owns a file of that name, the store goes without a reserve. */
static bool reserve(store *s, uint64_t bytes) {
    int fd = openat(s->folder_fd, RESERVE_NAME, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    bool ok = (fd >= 0 && allocate(fd, 0, bytes) && pwrite(fd, "", 1, 0) == 1) || !is_lack_of_room(errno);
    if (fd >= 0)
        close(fd);
    if (ok)
        s->reserved_bytes = bytes;
    return ok;
}

bool room_allocate_database(store *s, fault *f) {
    sqlite3_stmt *count = s->file_fd >= 0 ? database_statement(s, SQL_PAGE_COUNT, NULL, f) : NULL;
    if (count == NULL)
        return s->file_fd < 0;
    uint64_t bytes =
        sqlite3_step(count) == SQLITE_ROW ? (uint64_t)sqlite3_column_int64(count, 0) * s->page_bytes : 0;
    sqlite3_reset(count);
    if (bytes > s->allocated_bytes && !allocate(s->file_fd, s->allocated_bytes, bytes)) {
        s->has_run_out = true;
        return fail(f, FAULT_SYSTEM, "%s: cannot commit: %s", s->path, strerror(errno));
    }
    s->allocated_bytes = bytes;
    return true;
}

/* Whatever filled the disk may still be writing, so even a partial reserve is worth having. */
static void reserve_what_is_left(store *s) {
    for (uint64_t bytes = LEAST_RESERVE_BYTES; bytes >= SMALLEST_PART_BYTES && !reserve(s, bytes);)
        bytes -= bytes / 4;
}

/* Beyond the least size, the reserve never takes more than half of what is free. */
void store_keep_reserve(store *s) {
    uint64_t wanted = room_wanted_in_reserve(s);
    if (s->folder_fd < 0 || s->reserved_bytes >= wanted)
        return;
    if (free_bytes(s) / 2 >= wanted)
        reserve(s, wanted);
    else if (s->reserved_bytes == 0)
        reserve_what_is_left(s);
}

void store_make_room(store *s) {
    if (s->folder_fd < 0 || free_bytes(s) >= room_wanted_in_reserve(s))
        return;
    unlinkat(s->folder_fd, RESERVE_NAME, 0);
    s->reserved_bytes = 0;
}

bool store_has_room(store *s, uint64_t bytes) {
    if (s->folder_fd < 0)
        return true;
    return reserve(s, size_max(s->reserved_bytes, LEAST_RESERVE_BYTES)) && free_bytes(s) >= bytes &&
           (database_prepare(s, &(fault){0}) ||
            !store_has_run_out(s)); /* the next commit names another cause */
}
