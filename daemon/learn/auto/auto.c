/* The predictor auto, for classes: a few linear classifiers, the members, that learn from one stream and are
 * mixed by how well each has lately done. For each example:
 *
 *     1. Its values are standardised, and update the features' moments (standardise.h).
 *     2. The members are judged, by scores that the latest labels have not helped (delay.h, contest.h).
 *     3. Each member takes a step (members.h).
 *
 * two_classes.h and many_classes.h put those together. This file has the predictor's memory and its record.
 * For numbers and rewards, `auto` is the ensemble in ../ensemble/. */
#include "daemon/learn/auto/auto.h"

#include "daemon/learn/auto/kernels.h"
#include "daemon/learn/ensemble/ensemble.h"
#include "proto/base/cpu.h"
#include "proto/base/hash.h"

_Static_assert(sizeof(two_class_cell) == CELL_BYTES && sizeof(shared_cell) == CELL_BYTES &&
                   sizeof(settled_cell) == CELL_BYTES && sizeof(steady_cell) == CELL_BYTES,
               "a table's cells are all of one size");

static const auto_kernels *fastest_kernels(void) {
#ifdef __x86_64__
    if (cpu_has_avx512())
        return &auto_kernels_avx512;
    if (cpu_has_avx2())
        return &auto_kernels_avx2;
#endif
    return &auto_kernels_portable;
}

static bool start(predictor *p, fault *) {
    p->table.cell_bytes = CELL_BYTES;
    auto_state_of(p)->kernels = fastest_kernels();
    auto_start_contest(p);
    return true;
}

static void stop(predictor *p) {
    buffer_fini(&auto_state_of(p)->blocks);
}

static predictor_sizes sizes(const predictor *p) {
    const auto_state *own = auto_state_of(p);
    size_t stored_bytes = sizeof own->sums + own->blocks.size + own->patchy.count * sizeof(uint32_t);
    return (predictor_sizes){sizeof *own + own->blocks.size, stored_bytes, 0,
                             p->outputs * auto_members(p) * sizeof(double)};
}

size_t auto_feature_bytes(const predictor *p, size_t outputs) {
    return CELL_BYTES * (p->is_binary ? 1 : columns_for(outputs));
}

bool auto_set_outputs(predictor *p, size_t count, resources r, fault *f) {
    buffer *blocks = &auto_state_of(p)->blocks;
    size_t bytes = p->is_binary ? 0 : blocks_for(count) * sizeof(class_block);
    bool ok = bytes <= blocks->size || (resources_take(r, bytes - blocks->size, f) &&
                                        (buffer_grow_zeroed(blocks, bytes) || fail_memory(f)));
    while (ok && table_feature_bytes(&p->table) < auto_feature_bytes(p, count))
        ok = table_add_column(&p->table, r, f);
    size_t kept = ok ? count : p->outputs;
    table_drop_columns(&p->table, auto_feature_bytes(p, kept) / CELL_BYTES);
    blocks->size = size_min(blocks->size, blocks_for(kept) * sizeof(class_block));
    return ok;
}

static bool prepare(predictor *p, row_set rows, resources, training *t, fault *f) {
    size_t longest = 0;
    for (size_t i = 0; i < rows.count; i++)
        longest = size_max(longest, rows.rows[i].count);
    return buffer_reserve(t->scratch, auto_scratch_bytes(longest, p->outputs)) || fail_memory(f);
}

static void learn(predictor *p, const training *t, double *scores) {
    const auto_kernels *vector = auto_state_of(p)->kernels;
    (p->is_binary ? vector->learn_two_classes : vector->learn_many_classes)(p, t, scores);
}

void auto_teach_class(predictor *p, const training *t, const row *positions, bool is_own, double weight) {
    auto_state_of(p)->kernels->teach_class(p, t, positions, is_own, weight);
}

static span patchy_bytes(const predictor *p) {
    const patchy_features *patchy = &auto_state_of(p)->patchy;
    return (span){(const char *)patchy->indices, patchy->count * sizeof *patchy->indices};
}

static void write_record(const predictor *p, bool, fields *record) {
    const auto_state *own = auto_state_of(p);
    pack_bin(field(record, "state"), (span){(const char *)&own->sums, sizeof own->sums});
    pack_bin(field(record, "blocks"), buffer_span(&own->blocks));
    pack_bin(field(record, "patchy"), patchy_bytes(p));
}

static bool read_doubles(const object *record, const char *key, bool is_foreign, void *out, size_t bytes,
                         fault *f) {
    span stored;
    if (!read_bytes(object_get(record, key), key, bytes, &stored, f))
        return false;
    if (is_foreign && !doubles_are_finite(stored.data, stored.size))
        return refuse(f, "%s holds a number that is not finite", key);
    if (bytes > 0)
        memcpy(out, stored.data, bytes);
    return true;
}

static bool read_record(predictor *p, const object *record, bool is_foreign, resources, fault *f) {
    auto_state *own = auto_state_of(p);
    const void *indices = NULL;
    size_t count = 0;
    if (!read_doubles(record, "state", is_foreign, &own->sums, sizeof own->sums, f) ||
        !read_doubles(record, "blocks", is_foreign, own->blocks.data, own->blocks.size, f) ||
        !read_elements(object_get(record, "patchy"), "patchy", sizeof(uint32_t), &indices, &count, f))
        return false;
    double blocks = (double)size_max(blocks_for(p->outputs), 1);
    if (count > MOST_PATCHY || !(own->sums.watched_block >= 0 && own->sums.watched_block < blocks))
        return refuse(f, "state names a class or a feature that the model cannot have");
    own->patchy.count = count;
    memcpy(own->patchy.indices, indices, count * sizeof(uint32_t));
    return true;
}

static uint64_t fingerprint(const predictor *p, uint64_t seed) {
    const auto_state *own = auto_state_of(p);
    span blocks = buffer_span(&own->blocks);
    return XXH3_64bits_withSeed(blocks.data, blocks.size,
                                XXH3_64bits_withSeed(&own->sums, sizeof own->sums, seed));
}

const predictor_methods auto_methods = {
    AUTO_CELL_METHODS,
    .scorer = &scorer_linear,
    .own_bytes = sizeof(auto_state),
    .record_keys = (const char *const[]){"state", "blocks", "patchy", NULL},
    .start = start,
    .stop = stop,
    .sizes = sizes,
    .prepare = prepare,
    .learn = learn,
    .score = auto_score,
    .write = write_record,
    .read = read_record,
    .write_delta = auto_write_delta,
    .move_classes = auto_move_classes,
    .fingerprint = fingerprint,
    .report = auto_report,
};

static const setting parameters[] = {[LABEL_DELAY] = LABEL_DELAY_PARAMETER, {0}};

#define SHARED_FIELDS .name = "auto", .parameters = parameters, .limits_weights = true

const algorithm algorithm_auto = {
    SHARED_FIELDS,
    .help = "a few learners, mixed by how well each does lately; needs no tuning; gives probabilities",
    .for_numbers =
        &(const algorithm){SHARED_FIELDS, .methods = &ensemble_methods, .rule = &ensemble_for_numbers},
    .for_rewards =
        &(const algorithm){SHARED_FIELDS, .methods = &ensemble_methods, .rule = &ensemble_for_rewards},
    .gives_probabilities = true,
    .knows_usual_values = true,
    .methods = &auto_methods,
};
