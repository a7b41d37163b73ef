/* Times one pass over a workload that workloads.py wrote, and prints the seconds.
 *
 *     driver memory FILE ALGORITHM    the learner alone, from a new model
 *     driver socket FILE MODEL        through libpercept, up to the last acknowledgement
 *     driver paced FILE MODEL     the same, after it has said that it is ready and read a line
 */
#include "daemon/models/model.h"
#include "tests/bench/common.h"

enum { BATCH_FEATURES = 1 << 16 };

static percept_rows batch_at(const percept_rows *all, size_t start) {
    return rows_at(all, start, BATCH_FEATURES / (all->indptr[all->count] / all->count));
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
        require(model_learn(m, &b, NULL, &w, &f), f.message);
        start += part.count;
    }
    require(m->estimator.mistakes < m->estimator.examples / 2, "the model has learned nothing");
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
    require(argc == 4, "usage: driver memory|socket|paced FILE NAME");
    size_t width = 0;
    percept_rows all = load(argv[2], &width);
    if (strcmp(argv[1], "paced") == 0)
        require(puts("ready") >= 0 && fflush(stdout) == 0 && getchar() != EOF, "no word to start");
    double start_s = now_s();
    if (strcmp(argv[1], "memory") == 0)
        learn_in_memory(&all, width, argv[3]);
    else
        learn_over_socket(&all, argv[3]);
    printf("%.9f\n", now_s() - start_s);
    return 0;
}
