/* What the benchmark's programs share. */
#pragma once

#include "daemon/table/pages.h"
#include "proto/base/span.h"

#include <percept/percept.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>

static inline double now_s(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec + (double)t.tv_nsec / 1e9;
}

static inline void require(bool ok, const char *why) {
    if (ok)
        return;
    fprintf(stderr, "driver: %s\n", why);
    exit(1);
}

/* A virtual machine gives memory that lies free back to its host, and touching it again then costs many times
 * as much. The peers get the same help in rig.py. */
static inline void warm_free_memory(void) {
    pages memory = {0};
    require(pages_resize(&memory, (size_t)1 << 30), "out of memory");
    memset(memory.cells, 1, memory.bytes);
    pages_fini(&memory);
}

static inline span map_file(const char *path) {
    FILE *file = fopen(path, "rb");
    struct stat about;
    require(file != NULL && stat(path, &about) == 0, "cannot open the workload");
    void *bytes = mmap(NULL, (size_t)about.st_size, PROT_READ, MAP_PRIVATE, fileno(file), 0);
    require(bytes != MAP_FAILED, "cannot read the workload");
    fclose(file);
    return (span){bytes, (size_t)about.st_size};
}

static inline percept_rows rows_of(const uint32_t *head, size_t *width) {
    *width = head[1];
    percept_rows all = {
        .count = head[0], .columns = head[2] ? head[1] : 0, .labels = (const int32_t *)head + 4};
    all.indptr = head + 4 + all.count;
    all.indices = all.indptr + all.count + 1;
    all.values = head[3] ? (const float *)(all.indices + all.indptr[all.count]) : NULL;
    return all;
}

/* Into huge pages, where NumPy puts the peer's arrays too. */
static inline percept_rows load(const char *path, size_t *width) {
    span file = map_file(path);
    pages memory = {0};
    require(pages_resize(&memory, file.size), "out of memory");
    memcpy(memory.cells, file.data, file.size);
    warm_free_memory();
    return rows_of((const uint32_t *)memory.cells, width);
}

static inline percept_rows rows_at(const percept_rows *all, size_t start, size_t count) {
    percept_rows part = *all;
    part.count = size_min(all->count - start, count);
    part.indptr += start;
    part.labels += start;
    part.values = all->columns ? all->values + start * all->columns : all->values;
    return part;
}
