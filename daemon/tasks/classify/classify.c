/* The task's descriptor, its classes, and how it is stored. */
#include "daemon/tasks/classify/classify.h"

#include "daemon/tasks/scoring.h"

static bool add_column(estimator *e, resources r, fault *f) {
    quality *q = &classifier_of(e)->quality;
    if (!q->binary && !quality_set_classes(q, estimator_columns(e) + 1))
        return fail_memory(f);
    return estimator_add_column(e, r, f);
}

static bool start(estimator *e, fault *f) {
    classifier *c = e->task_state = calloc(1, sizeof *c);
    if (c == NULL)
        return fail_memory(f);
    if (!quality_start(&c->quality, e->window, classes_are_binary(e->classes),
                       e->learner->gives_probabilities))
        return fail_memory(f);
    if (!cutoff_configure(&c->cutoff, e->live, e->live, &c->quality, f))
        return false;
    while (estimator_columns(e) < classes_columns(e->classes))
        if (!add_column(e, (resources){0}, f))
            return false;
    return true;
}

static void stop(estimator *e) {
    classifier *c = classifier_of(e);
    if (c == NULL)
        return;
    buffer_fini(&c->cutoff.state);
    history_fini(&c->history);
    young_fini(&c->young);
    quality_fini(&c->quality);
    free(c);
}

static size_t bytes(const estimator *e) {
    const classifier *c = classifier_of(e);
    return sizeof *c + quality_bytes(&c->quality) + young_bytes(&c->young) + history_bytes(&c->history) +
           c->cutoff.state.size + e->classes->labels.size;
}

/* The class joins the list last, since making room for its column can pause for predictions. */
bool classify_add_class(estimator *e, const label *y, resources r, fault *f) {
    size_t count = estimator_columns(e);
    size_t unused = e->unused_columns;
    bool ok = resources_take(r, sizeof(label) + sizeof(backlog) + 2 * sizeof(class_counters), f);
    if (ok && !young_add_class(&classifier_of(e)->young))
        ok = fail_memory(f);
    ok = ok && add_column(e, r, f) && classes_add(e->classes, y, f);
    if (!ok)
        classify_drop_classes(e, count);
    e->unused_columns = unused + ok;
    return ok;
}

void classify_drop_classes(estimator *e, size_t kept) {
    classes_truncate(e->classes, kept);
    estimator_drop_columns(e, kept);
    quality_set_classes(&classifier_of(e)->quality, kept);
    young_drop_classes(&classifier_of(e)->young, kept);
    e->unused_columns = 0;
}

static bool check_targets(const estimator *e, const batch *b, fault *f) {
    for (size_t i = 0; i < b->count; i++) {
        label y = batch_label(b, i);
        if (!classes_check(e->classes, &y, f))
            return batch_blame_label(b, i, f);
    }
    return true;
}

static bool predict(const estimator *e, const batch *b, size_t top, workspace *w, fields *reply, fault *f) {
    size_t columns = estimator_served_columns(e);
    if (!scoring_run_linear(e, b, top > 0, w, f))
        return false;
    double *scores = BUFFER_ITEMS(&w->scores, double);
    for (size_t i = 0; e->forest != NULL && i < b->count; i++) {
        trees_score(estimator_trees(e), &b->rows[i], scores + i * columns, columns);
        pace_spend(w->resources.pace, WORK_OF_TREES);
        if (!pace_check_wanted(w->resources.pace, f))
            return false;
    }
    classes served = classes_head(e->classes, columns);
    verdict_pack(
        &(verdict){&served, scores, b->count, e->learner->gives_probabilities, e->live->decision, top},
        reply);
    return true;
}

static size_t explained_column(const double *scores, size_t count) {
    return class_picked(scores, count, false);
}

static serving serve(const estimator *e, size_t class_index) {
    if (classify_holds_back(e, class_index))
        return (serving){.bias = HELD_SCORE, .divisor = 1};
    return estimator_serve(e, class_index);
}

static void write_memo(const estimator *e, const row *x, void *memo) {
    column c = estimator_column(e);
    estimator_select(e, 0, &c);
    e->learner->write_memo(&c, x, memo);
}

static bool configure(estimator *e, live_settings *wanted, fault *f) {
    classifier *c = classifier_of(e);
    return cutoff_configure(&c->cutoff, e->live, wanted, &c->quality, f);
}

static void follow_window(estimator *e) {
    quality *q = &classifier_of(e)->quality;
    q->window = e->window;
    q->in_window = size_min(q->in_window, q->window - 1);
}

/* Where the label's class has the probability p, the wrong label has pushed its score down by p, and the
 * right one pulls by 1 − p. With this weight, the two together pull as the right one alone would have. */
static double correction_weight(const estimator *e, const prediction *served, const label *y) {
    enum { HEAVIEST = 4 };
    size_t actual = classes_find(e->classes, y);
    bool binary = classes_are_binary(e->classes);
    if (!e->learner->gives_probabilities || !prediction_has_scores(served) ||
        !class_is_scored(served->scores, served->score_count, actual, binary))
        return 1;
    double p = class_probability(served->scores, served->score_count, actual, binary);
    return 1 / fmax(1 - p, 1.0 / HEAVIEST);
}

static double class_weight(const estimator *e, size_t class_index) {
    return counter_since(&quality_tally(&classifier_of(e)->quality, true)->classes[class_index].actual,
                         EARLIER);
}

static void write_description(const estimator *e, fields *record) {
    if (classify_is_open(e))
        classes_pack(e->classes, field(record, "classes"));
}

static bool read_description(estimator *e, const object *record, resources r, fault *f) {
    const object *list = object_get(record, "classes");
    if (list == NULL)
        return true;
    if (!read_type(list, "classes", MSGPACK_OBJECT_ARRAY, f))
        return false;
    if (!classify_is_open(e))
        return refuse(f, "classes are added to a model that is not open");
    for (size_t i = classes_count(e->classes); i < list->via.array.size; i++) {
        label y;
        if (!label_read(&list->via.array.ptr[i], "a class", &y, f))
            return false;
        if (classes_find(e->classes, &y) < i)
            return refuse(f, "classes holds %s twice", label_quote(&y).text);
        if (!classify_add_class(e, &y, r, f))
            return false;
    }
    e->unused_columns = 0;
    return true;
}

static void write_state(const estimator *e, uint64_t since, fields *record) {
    const classifier *c = classifier_of(e);
    young_write(&c->young, since, record);
    quality_write(&c->quality, field(record, "quality"));
    cutoff_write(&c->cutoff, e->live, c->quality.binary, record);
}

static bool doubts_error(const estimator *e) {
    return drift_has_doubts(&classifier_of(e)->drift);
}

static void write_watch(const estimator *e, fields *record) {
    drift_write(&classifier_of(e)->drift, record);
}

static bool read_state(estimator *e, const object *record, uint64_t format, fault *f) {
    classifier *c = classifier_of(e);
    const object *stored = object_get(record, "quality");
    if (stored == NULL)
        return refuse(f, "quality is missing");
    if (format == 1)
        return quality_apply_format_1(&c->quality, stored, f);
    if (!quality_apply(&c->quality, stored, f) || !young_apply(&c->young, record, f))
        return false;
    return cutoff_apply(&c->cutoff, e->live, c->quality.binary, record, f) &&
           drift_apply(&c->drift, record, f);
}

const task task_classify = {
    .start = start,
    .stop = stop,
    .bytes = bytes,
    .check_targets = check_targets,
    .learn = classify_learn,
    .predict = predict,
    .explained_column = explained_column,
    .serve = serve,
    .memo_bytes = classify_memo_bytes,
    .write_memo = write_memo,
    .correction_weight = correction_weight,
    .class_weight = class_weight,
    .configure = configure,
    .follow_window = follow_window,
    .edit_classes = classify_edit_classes,
    .report = classify_report,
    .report_history = classify_report_history,
    .recent = classify_recent,
    .list_alarms = classify_list_alarms,
    .write_description = write_description,
    .read_description = read_description,
    .write_state = write_state,
    .doubts_error = doubts_error,
    .write_watch = write_watch,
    .read_state = read_state,
};
