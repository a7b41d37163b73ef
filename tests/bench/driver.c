/* Times one pass over a workload that workloads.py wrote, and prints the seconds.
 *
 *     driver memory FILE ALGORITHM    the learner alone, from a new model
 *     driver socket FILE MODEL        through libpercept, up to the last acknowledgement
 */
#include "daemon/models/model.h"

#include <percept/percept.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

enum { BATCH_FEATURES = 1 << 16 };

static double now_s(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec + (double)t.tv_nsec / 1e9;
}

static void require(bool ok, const char *why) {
    if (ok)
        return;
    fprintf(stderr, "driver: %s\n", why);
    exit(1);
}

/* Into huge pages, where NumPy puts the peer's arrays too. */
static percept_rows load(const char *path, size_t *width) {
    FILE *file = fopen(path, "rb");
    struct stat about;
    pages memory = {0};
    require(file != NULL && stat(path, &about) == 0 && pages_resize(&memory, (size_t)about.st_size) &&
                fread(memory.cells, (size_t)about.st_size, 1, file) == 1,
            "cannot read the workload");
    fclose(file);
    const uint32_t *head = (const uint32_t *)memory.cells;
    *width = head[1];
    percept_rows all = {
        .count = head[0], .columns = head[2] ? head[1] : 0, .labels = (const int32_t *)head + 4};
    all.indptr = head + 4 + all.count;
    all.indices = all.indptr + all.count + 1;
    all.values = head[3] ? (const float *)(all.indices + all.indptr[all.count]) : NULL;
    return all;
}

static percept_rows batch_at(const percept_rows *all, size_t start) {
    percept_rows part = *all;
    part.count = size_min(all->count - start, BATCH_FEATURES / (all->indptr[all->count] / all->count));
    part.indptr += start;
    part.labels += start;
    part.values = all->columns ? all->values + start * all->columns : all->values;
    return part;
}

static model *new_model(const char *algorithm) {
    buffer bytes = {0};
    unpacker u = {0};
    object given;
    settings s;
    fault f;
    fields map = fields_open(&bytes);
    pack_text(field(&map, "algorithm"), span_of(algorithm));
    require(unpack_map(&u, buffer_span(&bytes), SIZE_MAX, &given, &f) && settings_merge(&s, NULL, &given, &f),
            f.message);
    unpacker_fini(&u);
    buffer_fini(&bytes);
    return model_create(&s, &f);
}

static void learn_in_memory(const percept_rows *all, size_t width, const char *algorithm) {
    static row rows[BATCH_FEATURES];
    model *m = new_model(algorithm);
    workspace w = {0};
    fault f;
    for (size_t start = 0; start < all->count;) {
        percept_rows part = batch_at(all, start);
        batch b = {.count = part.count, .rows = rows, .codes = part.labels, .width = width};
        for (size_t i = 0; i < part.count; i++) {
            size_t at = part.indptr[i];
            rows[i] = (row){all->columns ? NULL : all->indices + at, all->values ? all->values + at : NULL,
                            part.indptr[i + 1] - at};
            b.nonzeros += rows[i].count;
        }
        require(model_learn(m, &b, ANY_ROOM, &w, &f), f.message);
        start += part.count;
    }
    require(m->mistakes < m->examples / 2, "the model has learned nothing");
}

static void learn_over_socket(const percept_rows *all, const char *name) {
    percept_error error;
    percept_client *client = percept_connect(NULL, &error);
    percept_batch *b = percept_batch_create();
    require(client != NULL, error.message);
    for (size_t start = 0; start < all->count; start += percept_batch_count(b)) {
        percept_rows part = batch_at(all, start);
        percept_batch_borrow(b, &part);
        require(percept_learn(client, name, b, &error), error.message);
    }
    require(percept_flush(client, &error), error.message);
}

int main(int argc, char **argv) {
    require(argc == 4, "usage: driver memory|socket FILE NAME");
    size_t width = 0;
    percept_rows all = load(argv[2], &width);
    double start_s = now_s();
    if (strcmp(argv[1], "memory") == 0)
        learn_in_memory(&all, width, argv[3]);
    else
        learn_over_socket(&all, argv[3]);
    printf("%.9f\n", now_s() - start_s);
    return 0;
}
