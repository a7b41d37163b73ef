/* libuv 1.44 reads only the top of a cgroup tree of version 1, and so misses a unit's MemoryMax, and any
 * limit of version 2. A quota of processor time does not change the number of cores that it sees. */
#include "daemon/server/startup.h"

#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

/* The number at that place in a file's line. Where there is no limit, the file is absent, or says "max" or
 * -1. */
static uint64_t read_limit(const char *folder, const char *name, size_t place) {
    char path[2 * PATH_MAX];
    char text[64] = "";
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (file == NULL)
        return UINT64_MAX;
    span line = span_of(fgets(text, sizeof text, file) ? text : "");
    fclose(file);
    while (place-- > 0)
        span_take_until(&line, ' ');
    long long limit = strtoll(line.data, NULL, 10);
    return limit > 0 ? (uint64_t)limit : UINT64_MAX;
}

static uint64_t cores_of(uint64_t quota, uint64_t period) {
    return quota == UINT64_MAX || period == UINT64_MAX ? UINT64_MAX : (quota + period - 1) / period;
}

/* The files of both versions are tried, since a folder has only those of its own. */
static void lower_by_folder(cgroup_limits *lowest, const char *folder) {
    uint64_t memory =
        size_min(read_limit(folder, "memory.max", 0), read_limit(folder, "memory.limit_in_bytes", 0));
    uint64_t cores = size_min(
        cores_of(read_limit(folder, "cpu.max", 0), read_limit(folder, "cpu.max", 1)),
        cores_of(read_limit(folder, "cpu.cfs_quota_us", 0), read_limit(folder, "cpu.cfs_period_us", 0)));
    *lowest = (cgroup_limits){size_min(lowest->memory_bytes, memory), size_min(lowest->cores, cores)};
}

/* A line is "4:memory:/group" in version 1, and "0::/group" in version 2. In a container the tree may be
 * mounted from the process's own group down, and the top then has its limits. */
static void lower_by_line(cgroup_limits *lowest, const char *mounted, span group) {
    span_take_until(&group, ':');
    span tree = span_take_until(&group, ':');
    for (const char *end = group.data + group.size; end != NULL; end = memrchr(group.data, '/', group.size)) {
        char folder[PATH_MAX];
        group.size = (size_t)(end - group.data);
        snprintf(folder, sizeof folder, "%s/%.*s%.*s", mounted, (int)tree.size, tree.data, (int)group.size,
                 group.data);
        lower_by_folder(lowest, folder);
    }
}

cgroup_limits cgroups_read(const char *listing, const char *mounted) {
    cgroup_limits lowest = {UINT64_MAX, UINT64_MAX};
    FILE *file = fopen(listing, "re");
    if (file == NULL)
        return lowest;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file) != NULL;)
        lower_by_line(&lowest, mounted, (span){line, strcspn(line, "\n")});
    fclose(file);
    return lowest;
}

static cgroup_limits own_limits(void) {
    return cgroups_read("/proc/self/cgroup", "/sys/fs/cgroup");
}

uint64_t memory_limit_bytes(void) {
    return size_min(uv_get_total_memory(), own_limits().memory_bytes);
}

uint64_t usable_cores(void) {
    return size_min(uv_available_parallelism(), own_limits().cores);
}
