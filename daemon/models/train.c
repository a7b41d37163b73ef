/* Learning from a batch: first all that can fail, then the updates, which cannot. */
#include "daemon/models/model.h"

enum { CACHED_BYTES = 4 << 20, PREFETCH_ROWS = 2, LINE_DOUBLES = 8 };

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
        if (!classes_check(known, &y, f) || !model_add_class(m, &y, room_left(m, most_bytes), f))
            return batch_blame_label(b, i, f);
        count++;
    }
    return true;
}

/* A learner of one slot leaves it to its dot product. */
static void prefetch_cells(column *c, size_t slots, const row *x) {
    if (x->indices == NULL)
        return;
    if (slots == 1) {
        c->ahead = x;
        return;
    }
    for (size_t slot = 0; slot < slots; slot += LINE_DOUBLES)
        for (size_t i = 0; i < x->count; i++)
            __builtin_prefetch(c->cells + slot + x->indices[i] * slots);
}

static void mark_if_touched(column *c, const row *x) {
    if (c->touched)
        table_mark(c->table, x);
    c->touched = false;
}

/* What both loops work from. */
typedef struct {
    const batch *batch;
    const row *rows;
    const uint32_t *targets;
    const served_scores *served;
    column column;
} course;

static inline void judge(model *m, const course *all, size_t i, served_scores now) {
    if (all->served != NULL)
        now = (served_scores){all->served[i].scores, size_min(all->served[i].count, model_columns(m))};
    m->mistakes += quality_count(&m->quality, now.scores, now.count, all->targets[i]);
}

static void learn_binary(model *m, course all) {
    const learner *l = m->settings.learner;
    const batch *b = all.batch;
    column *c = &all.column;
    bool outgrows_cache = table_bytes(&m->table) > CACHED_BYTES;
    model_select(m, 0, c);
    for (size_t i = 0; i < b->count; i++) {
        if (outgrows_cache && i + PREFETCH_ROWS < b->count)
            prefetch_cells(c, l->slots, &all.rows[i + PREFETCH_ROWS]);
        double score = l->learn(c, &all.rows[i], 2.0 * all.targets[i] - 1, batch_weight(b, i));
        judge(m, &all, i, (served_scores){&score, 1});
        mark_if_touched(c, &all.rows[i]);
    }
}

/* One against the rest. A class takes part from the example that first shows it, wherever the batch began. */
static void learn_classes(model *m, course all, size_t known, double *scores) {
    const learner *l = m->settings.learner;
    column *c = &all.column;
    for (size_t i = 0; i < all.batch->count; i++) {
        size_t active = size_max(known, (size_t)all.targets[i] + 1);
        for (size_t k = 0; k < active; k++) {
            model_select(m, k, c);
            scores[k] = l->learn(c, &all.rows[i], k == all.targets[i] ? 1 : -1, batch_weight(all.batch, i));
        }
        judge(m, &all, i, (served_scores){scores, known});
        known = active;
        mark_if_touched(c, &all.rows[i]);
    }
}

/* Room for a score of each class, and then for the learner's own use, from the start of a cache line. */
static bool make_scratch(const model *m, const batch *b, workspace *w, fault *f) {
    size_t each = m->settings.learner->scratch;
    size_t longest = 0;
    for (size_t i = 0; each > 0 && i < b->count; i++)
        longest = size_max(longest, b->rows[i].count);
    return buffer_reserve(&w->scratch,
                          (model_columns(m) + LINE_DOUBLES + (longest + 3) * each) * sizeof(double)) ||
           fail_memory(f);
}

bool model_learn_served(model *m, const batch *b, const served_scores *served, size_t room, workspace *w,
                        fault *f) {
    if (b->count == 0)
        return true;
    size_t most_bytes = model_bytes(m) + room;
    size_t known = model_columns(m);
    m->table.learning = true;
    buffer_clear(&w->targets);
    uint32_t *targets = buffer_extend(&w->targets, b->count * sizeof *targets);
    if (targets == NULL)
        return fail_memory(f);
    if (!find_targets(m, b, most_bytes, targets, f) || !check_work(b, model_columns(m), f) ||
        !make_scratch(m, b, w, f) ||
        !table_place(&m->table, batch_rows(b), room_left(m, most_bytes), &w->placement, f)) {
        if (m->settings.classes.kind == CLASSES_OPEN)
            model_drop_classes(m, known);
        return false;
    }
    course all = {b, w->placement.rows, targets, served, model_column(m)};
    double *scores = BUFFER_ITEMS(&w->scratch, double);
    all.column.scratch = scores + model_columns(m);
    all.column.scratch += -((uintptr_t)all.column.scratch / sizeof(double)) % LINE_DOUBLES;
    if (m->quality.binary)
        learn_binary(m, all);
    else
        learn_classes(m, all, known, scores);
    table_speed_up(&m->table, room_left(m, most_bytes));
    m->examples += b->count;
    m->version++;
    return true;
}

bool model_learn(model *m, const batch *b, size_t room, workspace *w, fault *f) {
    return model_learn_served(m, b, NULL, room, w, f);
}
