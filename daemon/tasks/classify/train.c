/* Learning from a batch, in three stages. The first finds each example's class and what the batch will cost,
 * and changes nothing. The second makes room: new classes, the sample's rows and the features' positions. It
 * can fail, and then takes the classes away again. The third is the updates, which cannot fail. */
#include "daemon/tasks/classify/classify.h"

#include "daemon/tasks/driving.h"

/* An open model's new classes are numbered on from those that it has. */
static bool find_new_target(const estimator *e, const label *y, classes *fresh, uint32_t *target, fault *f) {
    size_t known = classes_count(&e->settings->classes);
    size_t found = classes_find(fresh, y);
    *target = (uint32_t)(known + found);
    if (found < classes_count(fresh))
        return true;
    return classes_check(&e->settings->classes, y, f) && classes_check_count(known + found + 1, f) &&
           classes_add(fresh, y, f);
}

static bool find_targets(const estimator *e, training_batch *t, classes *fresh, workspace *w, fault *f) {
    const batch *b = t->batch;
    uint32_t *targets = buffer_renew(&w->targets, b->count * sizeof *targets);
    if (targets == NULL)
        return fail_memory(f);
    t->targets = targets;
    size_t known = classes_count(&e->settings->classes);
    for (size_t i = 0; i < b->count; i++) {
        label y = batch_label(b, i);
        targets[i] = (uint32_t)classes_find(&e->settings->classes, &y);
        if (targets[i] == known && !find_new_target(e, &y, fresh, &targets[i], f))
            return batch_blame_label(b, i, f);
        pace_spend(w->resources.pace, size_min(known, 64));
    }
    return true;
}

static size_t count_rehearsing(const estimator *e, const training_batch *t) {
    size_t count = 0;
    for (size_t i = 0; classify_is_open(e) && i < t->batch->count; i++)
        count += t->targets[i] >= t->known_classes || class_rehearses(e, t->targets[i]);
    return count;
}

/* For one feature in one output. */
static size_t cell_work(const estimator *e) {
    return predictor_feature_bytes(&e->predictor, MAX_CLASSES) / MAX_CLASSES / CELL_BYTES_PER_WORK;
}

static bool plan(estimator *e, training_batch *t, classes *fresh, workspace *w, fault *f) {
    const batch *b = t->batch;
    pace *p = w->resources.pace;
    if (!pace_allows(p, b->nonzeros + b->count, f) || !find_targets(e, t, fresh, w, f))
        return false;
    size_t outputs = t->known_classes + classes_count(fresh);
    size_t rehearsing = count_rehearsing(e, t);
    size_t rehearsed_features = rehearsing * (classifier_of(e)->young.sample.bytes / sizeof(double));
    size_t more_cells = rehearsed_features / 2 + classes_count(fresh) * e->predictor.table.capacity;
    if (!check_work(b, outputs, f) || !training_complete(e, b, w, &t->set, f) ||
        !training_admit(e, t->set, outputs, more_cells * cell_work(e), w, f))
        return false;
    t->has_sample_rows = rehearsing > 0;
    if (t->has_sample_rows) /* their features may get numbers too */
        e->features = (feature_count){0};
    return true;
}

static bool add_classes(estimator *e, const training_batch *t, const classes *fresh, resources r, fault *f) {
    for (size_t k = 0; k < classes_count(fresh); k++) {
        if (classify_add_class(e, classes_label(fresh, k), r, f)) {
            pace_spend(r.pace, e->predictor.table.capacity * cell_work(e));
            continue;
        }
        size_t first_example = 0;
        while (t->targets[first_example] != t->known_classes + k)
            first_example++;
        return batch_blame_label(t->batch, first_example, f);
    }
    return true;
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

/* Takes the memory that the sample will grow by, and adds to `set` any rows that will be rehearsed. */
static bool prepare_sample(estimator *e, training_batch *t, row_set *set, workspace *w, fault *f) {
    sample *s = &classifier_of(e)->young.sample;
    size_t growth_bytes = 0;
    if (!sample_plan(s, *set, t->targets, e->examples, t->arrivals, &growth_bytes, f))
        return false;
    if (!resources_take(w->resources, growth_bytes, f))
        return fail(f, FAULT_OUT_OF_MEMORY, "the model's sample of rows would pass the daemon's max-memory");
    return !t->has_sample_rows || append_sample_rows(s, set, &w->rows, f);
}

static bool make_room(estimator *e, training_batch *t, const classes *fresh, workspace *w, fault *f) {
    row_set set = t->set;
    if (!add_classes(e, t, fresh, w->resources, f))
        return false;
    if (classify_is_open(e) && !prepare_sample(e, t, &set, w, f))
        return false;
    t->scores = buffer_renew(&w->scores, e->predictor.outputs * sizeof(double));
    if (t->scores == NULL)
        return fail_memory(f);
    if (!training_begin(e, set, t->batch->count, w, &t->training, f))
        return false;
    t->judgements = w->lists_judgements ? BUFFER_ITEMS(&w->judgements, judgement) : NULL;
    t->rows = w->placement.rows;
    return true;
}

bool classify_learn(estimator *e, const batch *b, const prediction *served, workspace *w, fault *f) {
    training_batch t = {
        .batch = b, .served = served, .known_classes = e->predictor.outputs, .arrivals = &w->arrivals};
    SCOPED(classes_fini) classes fresh = {.kind = CLASSES_OPEN};
    bool ok = plan(e, &t, &fresh, w, f) && make_room(e, &t, &fresh, w, f);
    if (!ok) {
        sample_free_rows(t.arrivals);
        if (classify_is_open(e))
            classify_drop_classes(e, t.known_classes);
        return false;
    }
    training_finish(e, b->count, updates_run(e, t), w);
    scatter_note_batch(&classifier_of(e)->scatter, b, &e->settings->classes);
    return true;
}
