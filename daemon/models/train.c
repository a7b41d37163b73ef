/* Learning from a batch: first all that can fail, then the updates, which cannot. */
#include "daemon/models/model.h"

enum { CACHED_BYTES = 4 << 20, PREFETCH_ROWS = 2 };

static size_t room_left(const model *m, size_t most_bytes) {
    return most_bytes - size_min(most_bytes, model_bytes(m));
}

/* Finds each example's class, adding new ones to an open model. */
static bool find_targets(model *m, const batch *b, size_t most_bytes, uint32_t *targets, fault *f) {
    const classes *known = &m->settings.classes;
    size_t count = classes_count(known);
    for (size_t i = 0; i < b->count; i++) {
        label y = batch_label(b, i);
        targets[i] = (uint32_t)classes_find(known, &y);
        if (targets[i] < count)
            continue;
        if (!(known->kind == CLASSES_OPEN ? model_add_class(m, &y, room_left(m, most_bytes), f)
                                          : classes_refuse(known, &y, f)))
            return batch_blame_label(b, i, f);
        count++;
    }
    return true;
}

static void prefetch_cells(const double *cells, size_t slots, const row *x) {
    for (size_t i = 0; x->indices != NULL && i < x->count; i++)
        for (size_t slot = 0; slot < slots; slot += 8)
            __builtin_prefetch(cells + x->indices[i] * slots + slot);
}

static void mark_if_touched(column *c, const row *x) {
    if (c->touched)
        table_mark(c->table, x);
    c->touched = false;
}

static void learn_binary(model *m, const batch *b, const row *rows, const uint32_t *targets) {
    const learner *l = m->settings.learner;
    bool outgrows_cache = table_bytes(&m->table) > CACHED_BYTES;
    column c = model_column(m);
    model_select(m, 0, &c);
    for (size_t i = 0; i < b->count; i++) {
        if (outgrows_cache && i + PREFETCH_ROWS < b->count)
            prefetch_cells(c.cells, l->slots, &rows[i + PREFETCH_ROWS]);
        double score = l->learn(&c, &rows[i], 2.0 * targets[i] - 1, batch_weight(b, i));
        m->mistakes += (uint32_t)(score > 0) != targets[i];
        mark_if_touched(&c, &rows[i]);
    }
}

/* One against the rest. A class takes part from the example that first shows it, wherever the batch began. */
static void learn_classes(model *m, const batch *b, const row *rows, const uint32_t *targets, size_t known) {
    const learner *l = m->settings.learner;
    column c = model_column(m);
    for (size_t i = 0; i < b->count; i++) {
        size_t best = SIZE_MAX;
        double best_score = -INFINITY;
        size_t active = size_max(known, (size_t)targets[i] + 1);
        for (size_t k = 0; k < active; k++) {
            model_select(m, k, &c);
            double score = l->learn(&c, &rows[i], k == targets[i] ? 1 : -1, batch_weight(b, i));
            if (k < known && score > best_score) {
                best = k;
                best_score = score;
            }
        }
        known = active;
        m->mistakes += best != targets[i];
        mark_if_touched(&c, &rows[i]);
    }
}

bool model_learn(model *m, const batch *b, size_t room, workspace *w, fault *f) {
    if (b->count == 0)
        return true;
    size_t most_bytes = model_bytes(m) + room;
    size_t known = model_columns(m);
    buffer_clear(&w->targets);
    uint32_t *targets = buffer_extend(&w->targets, b->count * sizeof *targets);
    if (targets == NULL)
        return fail_memory(f);
    if (!find_targets(m, b, most_bytes, targets, f) || !check_work(b, model_columns(m), f) ||
        !table_place(&m->table, batch_rows(b), room_left(m, most_bytes), &w->placement, f)) {
        if (model_columns(m) > known)
            model_drop_classes(m, known);
        return false;
    }
    if (classes_are_binary(&m->settings.classes))
        learn_binary(m, b, w->placement.rows, targets);
    else
        learn_classes(m, b, w->placement.rows, targets, known);
    m->examples += b->count;
    m->version++;
    return true;
}
