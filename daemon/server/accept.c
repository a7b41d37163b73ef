/* Takes the place of the C library's accept4() for the whole process, ZeroMQ's thread included.
 *
 * Out of descriptors, ZeroMQ's ipc listener aborts and its tcp listener spins, and it has no limit on
 * connections that could prevent that. So a connection that would take one of the last descriptors is closed
 * at once, and reported as aborted, which every caller takes in its stride. That also leaves those few to the
 * store. */
#include "daemon/base/log.h"
#include "proto/base/clock.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

enum { RESERVED_DESCRIPTORS = 16, LOG_MS = 5000, PAUSE_US = 1000 };

static void log_rate_limited(rlim_t limit) {
    static _Atomic int64_t next_log_ms;
    if (clock_ms() < next_log_ms)
        return;
    next_log_ms = clock_ms() + LOG_MS;
    log_line(LOG_CAUTION,
             "new connections are turned away, since the limit of %llu open files is nearly reached",
             (unsigned long long)limit);
}

/* A new descriptor is the lowest that is free, so a high one means that few are left. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the library's names are reserved ones
__attribute__((visibility("default"))) int accept4(int listener, __SOCKADDR_ARG peer, socklen_t *size,
                                                   int flags) {
    __typeof__(accept4) *usual = (__typeof__(accept4) *)dlsym(RTLD_NEXT, "accept4");
    struct rlimit files = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &files);
    int fd = usual(listener, peer, size, flags);
    if (fd < 0 ? errno != EMFILE : (rlim_t)fd + RESERVED_DESCRIPTORS < files.rlim_cur)
        return fd;
    if (fd >= 0)
        close(fd);
    else
        usleep(PAUSE_US); /* the connection still waits, so the caller will be back at once */
    log_rate_limited(files.rlim_cur);
    errno = ECONNABORTED;
    return -1;
}
