/* libuv 1.44 reads only the top of a cgroup tree of version 1, and so misses a unit's MemoryMax, and any
 * limit of version 2. */
#include "daemon/server/memory_limit.h"

#include "proto/base/span.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

/* The file is absent, or says "max", where there is no limit. */
static uint64_t read_limit(const char *path) {
    char text[32] = "";
    FILE *file = fopen(path, "re");
    if (file == NULL)
        return UINT64_MAX;
    uint64_t limit = fgets(text, sizeof text, file) ? strtoull(text, NULL, 10) : 0;
    fclose(file);
    return limit > 0 ? limit : UINT64_MAX;
}

/* In a container the tree may be mounted from the process's own group down, and the top then has its limit.
 */
static uint64_t lowest_from(const char *mounted, const char *tree, span group, const char *name) {
    uint64_t lowest = UINT64_MAX;
    for (const char *end = group.data + group.size; end != NULL; end = memrchr(group.data, '/', group.size)) {
        char path[PATH_MAX];
        group.size = (size_t)(end - group.data);
        snprintf(path, sizeof path, "%s%s%.*s/%s", mounted, tree, (int)group.size, group.data, name);
        lowest = size_min(lowest, read_limit(path));
    }
    return lowest;
}

/* A line is "4:memory:/group" in version 1, and "0::/group" in version 2. */
uint64_t cgroup_memory_limit(const char *listing, const char *mounted) {
    uint64_t lowest = UINT64_MAX;
    FILE *file = fopen(listing, "re");
    if (file == NULL)
        return lowest;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file) != NULL;) {
        span group = {line, strcspn(line, "\n")};
        span_take_until(&group, ':');
        span controllers = span_take_until(&group, ':');
        if (controllers.size == 0)
            lowest = size_min(lowest, lowest_from(mounted, "", group, "memory.max"));
        else if (span_is(controllers, "memory"))
            lowest = size_min(lowest, lowest_from(mounted, "/memory", group, "memory.limit_in_bytes"));
    }
    fclose(file);
    return lowest;
}

uint64_t memory_limit_bytes(void) {
    return size_min(uv_get_total_memory(), cgroup_memory_limit("/proc/self/cgroup", "/sys/fs/cgroup"));
}
