/* A limit on a model's size that every node of a cluster judges alike.
 *
 * The memory that a table takes depends on its form and on when the daemon last started, so it will not do.
 * The size here is that of the cells alone, of the features that hold any number. Counting those features
 * takes a pass over the table, so a bound is kept, and they are counted only when the bound does not settle
 * the matter. */
#include "daemon/tasks/task.h"

#include "proto/base/sort.h"

static size_t most_features(const predictor *p, size_t outputs, size_t limit_bytes) {
    return limit_bytes / predictor_feature_bytes(p, size_max(outputs, 1));
}

/* The distinct features of the rows that hold nothing yet. */
static bool count_new_features(const table *t, row_set set, pace *p, size_t *count, fault *f) {
    scoped_buffer found = {0};
    for (const row *x = set.rows; x < set.rows + set.count; x++) {
        for (size_t j = 0; j < x->count; j++)
            if (!table_holds(t, row_index(x, j)))
                buffer_append(&found, &(uint64_t){(uint64_t)row_index(x, j) << 32}, sizeof(uint64_t));
        pace_spend(p, x->count * LOOKUP_WORK);
    }
    uint64_t *keys = BUFFER_ITEMS(&found, uint64_t);
    sort_keys(keys, BUFFER_COUNT(&found, uint64_t));
    for (size_t i = 0; i < BUFFER_COUNT(&found, uint64_t); i++)
        *count += i == 0 || keys[i] != keys[i - 1];
    return !found.failed || fail_memory(f);
}

bool size_limit_check(estimator *e, row_set rows, size_t outputs, const workspace *w, fault *f) {
    const table *t = &e->predictor.table;
    feature_count *known = &e->features;
    pace *p = w->resources.pace;
    size_t most = most_features(&e->predictor, outputs, w->most_model_bytes);
    if (w->most_model_bytes == 0 || table_used(t) + rows.nonzeros <= most) {
        *known = (feature_count){0};
        return true;
    }
    size_t added = 0;
    if (!pace_allows(p, rows.nonzeros * LOOKUP_WORK, f) || !count_new_features(t, rows, p, &added, f))
        return false;
    if (added == 0 && outputs == e->predictor.outputs) {
        known->is_exact = false; /* a weight may come back to 0 */
        return true;
    }
    if (!known->is_bound || (!known->is_exact && known->count + added > most)) {
        if (!pace_allows(p, table_used(t) * table_feature_work(t), f))
            return false;
        *known = (feature_count){table_count_features(t, p), .is_bound = true, .is_exact = true};
    }
    if (known->count + added > most)
        return fail(
            f, FAULT_TOO_LARGE,
            "%zu features in %zu score columns would take the model over the limit of its max_fed_bytes, %zu",
            known->count + added, outputs, w->most_model_bytes);
    *known = (feature_count){known->count + added, .is_bound = true};
    return true;
}

bool size_limit_is_passed(const estimator *e, size_t limit_bytes) {
    const table *t = &e->predictor.table;
    size_t most = most_features(&e->predictor, e->predictor.outputs, limit_bytes);
    return table_used(t) > most && table_count_features(t, NULL) > most;
}
