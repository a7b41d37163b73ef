/* Learning from a batch: first all that can fail, and then the updates, which cannot. */
#include "daemon/models/training.h"

enum { LINE_DOUBLES = 8 };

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

static bool any_class_rehearses(const model *m, const training_batch *t) {
    for (size_t i = 0; i < t->batch->count; i++)
        if (t->targets[i] >= t->known_classes || young_must_rehearse(&m->young, t->targets[i]))
            return true;
    return false;
}

/* The sample's rows must be placed in the same call as the batch's, since placing can move every position. */
static bool append_sample_rows(const sample *s, row_set *set, buffer *all, fault *f) {
    buffer_clear(all);
    buffer_append(all, set->rows, set->count * sizeof(row));
    for (size_t slot = 0; slot < sample_count(s); slot++) {
        const row *x = &sample_at(s, slot)->x;
        buffer_append(all, x, sizeof *x);
        set->nonzeros += x->count;
        if (x->count > 0)
            set->width = size_max(set->width, (size_t)row_index(x, x->count - 1) + 1);
    }
    set->rows = BUFFER_ITEMS(all, row);
    set->count = BUFFER_COUNT(all, row);
    return !all->failed || fail_memory(f);
}

/* Takes what the sample will grow by off `room`, and adds to `set` any rows that will be rehearsed. */
static bool prepare_sample(model *m, training_batch *t, row_set *set, size_t *room, workspace *w, fault *f) {
    size_t growth_bytes = 0;
    if (!sample_plan(&m->young.sample, *set, t->targets, m->examples, t->arrivals, &growth_bytes, f))
        return false;
    if (growth_bytes > *room)
        return fail(f, FAULT_OUT_OF_MEMORY, "the model's sample of rows would pass the daemon's max-memory");
    *room -= growth_bytes;
    t->has_sample_rows = any_class_rehearses(m, t);
    return !t->has_sample_rows || append_sample_rows(&m->young.sample, set, &w->rows, f);
}

/* Room for a score of each class, and then for the learner's own use, from the start of a cache line. */
static bool make_scratch(const model *m, row_set set, buffer *scratch, training_batch *t, fault *f) {
    size_t each = m->settings.learner->scratch;
    size_t longest = 0;
    for (size_t i = 0; each > 0 && i < set.count; i++)
        longest = size_max(longest, set.rows[i].count);
    if (!buffer_reserve(scratch, (model_columns(m) + LINE_DOUBLES + (longest + 3) * each) * sizeof(double)))
        return fail_memory(f);
    t->scores = BUFFER_ITEMS(scratch, double);
    t->column.scratch = t->scores + model_columns(m);
    t->column.scratch += -((uintptr_t)t->column.scratch / sizeof(double)) % LINE_DOUBLES;
    return true;
}

static bool prepare(model *m, training_batch *t, size_t most_bytes, workspace *w, fault *f) {
    buffer_clear(&w->targets);
    uint32_t *targets = buffer_extend(&w->targets, t->batch->count * sizeof *targets);
    if (targets == NULL)
        return fail_memory(f);
    t->targets = targets;
    if (!find_targets(m, t->batch, most_bytes, targets, f) || !check_work(t->batch, model_columns(m), f))
        return false;

    row_set set = batch_rows(t->batch);
    size_t room = room_left(m, most_bytes);
    if (model_is_open(m) && !prepare_sample(m, t, &set, &room, w, f))
        return false;
    if (!make_scratch(m, set, &w->scratch, t, f) || !table_place(&m->table, set, room, &w->placement, f))
        return false;
    t->rows = w->placement.rows;
    return true;
}

bool model_learn_served(model *m, const batch *b, const prediction *served, size_t room, workspace *w,
                        fault *f) {
    if (b->count == 0)
        return true;
    size_t most_bytes = model_bytes(m) + room;
    training_batch t = {.batch = b,
                        .served = served,
                        .known_classes = model_columns(m),
                        .arrivals = &w->arrivals,
                        .column = model_column(m)};
    m->table.learning = true;
    if (!prepare(m, &t, most_bytes, w, f)) {
        sample_free_rows(t.arrivals);
        if (model_is_open(m))
            model_drop_classes(m, t.known_classes);
        return false;
    }
    training_run(m, t);
    table_speed_up(&m->table, room_left(m, most_bytes));
    m->examples += b->count;
    m->version++;
    return true;
}

bool model_learn(model *m, const batch *b, size_t room, workspace *w, fault *f) {
    return model_learn_served(m, b, NULL, room, w, f);
}
