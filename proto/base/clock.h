#pragma once

#include <stdint.h>
#include <sys/time.h>
#include <time.h>

/* These two are monotonic. */
static inline uint64_t clock_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline int64_t clock_ms(void) {
    return (int64_t)(clock_ns() / 1000000);
}

/* Since 1970, for what outlives the process. It can jump either way. */
static inline int64_t wall_clock_ms(void) {
    struct timeval now;
    gettimeofday(&now, NULL);
    return (int64_t)now.tv_sec * 1000 + now.tv_usec / 1000;
}
