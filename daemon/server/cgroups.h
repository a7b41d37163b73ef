/* How much of the machine the daemon may use. */
#pragma once

#include <stdint.h>

/* Each is the machine's, or the lowest limit of the process's cgroup and those above it. */
uint64_t memory_limit_bytes(void);
uint64_t usable_cores(void);

typedef struct {
    uint64_t memory_bytes;
    uint64_t cores; /* the quota of processor time, rounded up */
} cgroup_limits;

/* By the file that lists the process's cgroups and the folder where they are mounted. Where there is no
 * limit, it is UINT64_MAX. */
cgroup_limits cgroups_read(const char *listing, const char *mounted);
