#pragma once

#include <sys/resource.h>

/* Lets the process open as many files and connections as its hard limit allows. It starts at 1,024. */
static inline void raise_descriptor_limit(void) {
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}
