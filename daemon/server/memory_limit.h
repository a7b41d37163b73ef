/* How much memory the daemon may use. */
#pragma once

#include <stdint.h>

/* The machine's memory, or the lowest limit of the process's cgroup and those above it. */
uint64_t memory_limit_bytes(void);
/* The second of those, or UINT64_MAX, by the file that lists the process's cgroups and the folder where they
 * are mounted. */
uint64_t cgroup_memory_limit(const char *listing, const char *mounted);
