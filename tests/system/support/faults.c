/* Preloaded into a daemon to make its disk and clock misbehave. A fault is on while a file of its name exists
 * in the folder $FAULTS. The size of the file "clock" is the number of seconds by which the time of day runs
 * ahead, and that of "uptime" does the same for the monotonic clock. With "stopped", those seconds count from
 * when that file was made, so no others pass. With "stopwatch", each piece of learning seems to take as many
 * milliseconds as that file has bytes. Reading stalls after as many bytes as "reads" has. */
#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#pragma GCC visibility push(default)
#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

/* It leaves errno alone, since a sanitizer may read the clock between a failed call and the look at its
 * cause. */
static bool is_on(const char *fault, struct stat *file) {
    int earlier = errno;
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv("FAULTS"), fault);
    bool exists = stat(path, file) == 0;
    errno = earlier;
    return exists;
}

static bool strikes(const char *fault, int error) {
    bool on = is_on(fault, &(struct stat){0});
    errno = on ? error : 0;
    return on;
}

static bool sync_fails(void) {
    while (strikes("stall", 0))
        usleep(1000);
    return strikes("sync", EIO);
}

static time_t seconds_ahead(const char *clock) {
    struct stat file;
    return is_on(clock, &file) ? file.st_size : 0;
}

static bool has_read_its_fill(off_t bytes_read) {
    struct stat file;
    return is_on("reads", &file) && bytes_read > file.st_size;
}

static struct timespec step_stopwatch(off_t step_ms) {
    static _Atomic off_t shown_ms;
    off_t now_ms = atomic_fetch_add(&shown_ms, step_ms) + step_ms;
    return (struct timespec){.tv_sec = now_ms / 1000, .tv_nsec = now_ms % 1000 * 1000000};
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
int fsync(int fd) {
    return sync_fails() ? -1 : REAL(fsync)(fd);
}

int fdatasync(int fd) {
    return sync_fails() ? -1 : REAL(fdatasync)(fd);
}

ssize_t pread64(int fd, void *data, size_t size, off64_t offset) {
    static _Atomic off_t bytes_read;
    while (has_read_its_fill(bytes_read))
        usleep(1000);
    bytes_read += (off_t)size;
    return REAL(pread64)(fd, data, size, offset);
}

ssize_t pwrite64(int fd, const void *data, size_t size, off64_t offset) {
    return strikes("full", ENOSPC) ? -1 : REAL(pwrite64)(fd, data, size, offset);
}

time_t time(time_t *out) {
    struct stat file;
    time_t now = (is_on("stopped", &file) ? file.st_mtime : REAL(time)(NULL)) + seconds_ahead("clock");
    if (out != NULL)
        *out = now;
    return now;
}

int gettimeofday(struct timeval *restrict now, void *restrict zone) {
    int status = REAL(gettimeofday)(now, zone);
    struct stat file;
    if (is_on("stopped", &file))
        *now = (struct timeval){file.st_mtime};
    now->tv_sec += seconds_ahead("clock");
    return status;
}

int clock_gettime(clockid_t clock, struct timespec *now) {
    struct stat file;
    if (clock == CLOCK_MONOTONIC_RAW && is_on("stopwatch", &file)) {
        *now = step_stopwatch(file.st_size);
        return 0;
    }
    int status = REAL(clock_gettime)(clock, now);
    if (clock == CLOCK_MONOTONIC)
        now->tv_sec += seconds_ahead("uptime");
    return status;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
