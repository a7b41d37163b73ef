/* SQLite can write a copy only to a named file. That is made in the state folder, which is private, and loses
 * its name as soon as it is whole. */
#include "daemon/store/store.h"

#include "daemon/store/database.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define COPY_NAME "backup.part"

enum { STEPS_BETWEEN_PAUSES = 16, SPARE_BYTES = 64 << 20 };

void backup_clear(int folder_fd) {
    unlinkat(folder_fd, COPY_NAME, 0);
    unlinkat(folder_fd, COPY_NAME "-journal", 0);
}

static bool fail_system(fault *f) {
    return fail(f, FAULT_SYSTEM, "cannot make the backup: %s", strerror(errno));
}

static uint64_t file_bytes(int folder_fd, const char *name) {
    struct stat file;
    return fstatat(folder_fd, name, &file, 0) == 0 ? (uint64_t)file.st_size : 0;
}

/* A copy that filled the disk would have the daemon refuse writes. */
static bool check_room(int folder_fd, fault *f) {
    struct statvfs disk;
    if (fstatvfs(folder_fd, &disk) != 0)
        return fail_system(f);
    uint64_t needed = file_bytes(folder_fd, "state.db") + file_bytes(folder_fd, "state.db-wal") + SPARE_BYTES;
    uint64_t free_bytes = (uint64_t)disk.f_bavail * disk.f_frsize;
    return needed <= free_bytes ||
           fail(f, FAULT_SYSTEM,
                "a backup needs %llu MiB free in the state folder for a while, and there are %llu",
                (unsigned long long)(needed >> 20), (unsigned long long)(free_bytes >> 20));
}

static int on_progress(void *context) {
    pace_spend(context, PACE_SLICE);
    return !pace_check_wanted(context, &(fault){0});
}

static bool write_copy(const char *folder, pace *p, fault *f) {
    char path[PATH_MAX + sizeof COPY_NAME];
    sqlite3 *db = NULL;
    sqlite3_stmt *vacuum = NULL;
    snprintf(path, sizeof path, "%s/state.db", folder);
    bool ok = sqlite3_open_v2(path, &db, SQLITE_OPEN_READONLY, NULL) == SQLITE_OK;
    if (ok) {
        sqlite3_busy_timeout(db, BUSY_MS);
        sqlite3_progress_handler(db, STEPS_BETWEEN_PAUSES, on_progress, p);
        ok = sqlite3_exec(db, "PRAGMA page_size = 4096; PRAGMA synchronous = OFF", NULL, NULL, NULL) ==
                 SQLITE_OK &&
             sqlite3_prepare_v2(db, "VACUUM INTO ?1", -1, &vacuum, NULL) == SQLITE_OK;
    }
    if (ok) {
        snprintf(path, sizeof path, "%s/" COPY_NAME, folder);
        sqlite3_bind_text(vacuum, 1, path, -1, SQLITE_STATIC);
        ok = sqlite3_step(vacuum) == SQLITE_DONE;
    }
    if (!ok)
        fault_set(f, FAULT_SYSTEM, "cannot make the backup: %s", sqlite3_errmsg(db));
    sqlite3_finalize(vacuum);
    sqlite3_close(db);
    return ok;
}

static bool make_and_map(const char *folder, int folder_fd, pace *p, span *copy, fault *f) {
    int fd = openat(folder_fd, COPY_NAME, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return fail_system(f);
    bool ok = write_copy(folder, p, f);
    if (ok) {
        size_t size = file_bytes(folder_fd, COPY_NAME);
        void *mapped = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
        ok = mapped != MAP_FAILED || fail_system(f);
        *copy = ok ? (span){mapped, size} : (span){0};
    }
    close(fd);
    return ok;
}

bool backup_map(const char *folder, pace *p, span *copy, fault *f) {
    char absolute[PATH_MAX]; /* so that SQLite takes no folder's name for a URI */
    int folder_fd = realpath(folder, absolute) ? open(absolute, O_RDONLY | O_CLOEXEC) : -1;
    if (folder_fd < 0)
        return fail_system(f);
    bool ok = check_room(folder_fd, f) && make_and_map(absolute, folder_fd, p, copy, f);
    backup_clear(folder_fd);
    close(folder_fd);
    return ok;
}
