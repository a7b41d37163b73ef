#pragma once

#include <stdint.h>
#include <sys/time.h>
#include <time.h>

static inline uint64_t read_clock_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* These two are monotonic. */
static inline uint64_t clock_ns(void) {
    return read_clock_ns(CLOCK_MONOTONIC);
}

static inline int64_t clock_ms(void) {
    return (int64_t)(clock_ns() / 1000000);
}

/* For how long learning takes, and what may be spent beside it. No timer follows this clock, so tests can set
 * its pace and disturb nothing. */
static inline uint64_t stopwatch_ns(void) {
    return read_clock_ns(CLOCK_MONOTONIC_RAW);
}

/* Since 1970, for what outlives the process. It can jump either way. */
static inline int64_t wall_clock_ms(void) {
    struct timeval now;
    gettimeofday(&now, NULL);
    return (int64_t)now.tv_sec * 1000 + now.tv_usec / 1000;
}
