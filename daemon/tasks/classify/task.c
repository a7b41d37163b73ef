/* The task's descriptor, how it predicts, and how it is stored. */
#include "daemon/tasks/classify/classify.h"

#include "daemon/tasks/driving.h"
#include "proto/examples/common_settings.h"

static bool start(estimator *e, fault *f) {
    classifier *c = classifier_of(e);
    const predictor *p = &e->predictor;
    if (!quality_start(&c->quality, e->settings->window, p->is_binary, p->algorithm->gives_probabilities) ||
        !quality_set_classes(&c->quality, classes_count(&e->settings->classes)))
        return fail_memory(f);
    return cutoff_configure(&c->cutoff, &e->settings->live, &e->settings->live, &c->quality, f);
}

static void stop(estimator *e) {
    classifier *c = classifier_of(e);
    scatter_fini(&c->scatter);
    BUFFERS_DO(buffer_fini, &c->cutoff.state, &c->young.backlogs);
    history_fini(&c->history);
    sample_fini(&c->young.sample);
    quality_fini(&c->quality);
}

static size_t bytes(const estimator *e) {
    const classifier *c = classifier_of(e);
    return quality_bytes(&c->quality) + c->young.backlogs.size + c->young.sample.bytes +
           history_bytes(&c->history) + scatter_bytes(&c->scatter) + c->cutoff.state.size +
           e->settings->classes.labels.size;
}

static bool predict(const estimator *e, const batch *b, size_t top, workspace *w, fields *reply, fault *f) {
    classes served = classes_head(&e->settings->classes, estimator_served_outputs(e));
    if (!scoring_run(e, b, top > 0, w, f))
        return false;
    verdict_pack(&(verdict){&served, BUFFER_ITEMS(&w->scores, double), b->count,
                            e->predictor.algorithm->gives_probabilities, classify_link(e),
                            e->settings->live.decision, top},
                 reply);
    return true;
}

static size_t reply_bytes(const estimator *e, const batch *b, size_t top) {
    enum { RANK_BYTES = 32 };
    size_t label_bytes = b->count > 1 ? NUMBER_BYTES : MAX_LABEL_BYTES;
    for (size_t k = 0; b->count > 1 && k < classes_count(&e->settings->classes); k++)
        label_bytes = size_max(label_bytes, classes_label(&e->settings->classes, k)->text.size);
    size_t numbers = e->predictor.outputs * (e->predictor.algorithm->gives_probabilities ? 2 : 1);
    size_t ranks = size_min(top, classes_count(&e->settings->classes));
    return b->count * (ROW_BYTES + label_bytes + numbers * NUMBER_BYTES + ranks * (RANK_BYTES + label_bytes));
}

static void write_memo(const estimator *e, const row *positions, void *memo) {
    methods_of(&e->predictor)->write_memo(&e->predictor, positions, memo);
}

static void note_keyed(estimator *e, const batch *b) {
    scatter_note_names(&classifier_of(e)->scatter, b);
}

static bool configure(estimator *e, live_settings *wanted, fault *f) {
    classifier *c = classifier_of(e);
    return cutoff_configure(&c->cutoff, &e->settings->live, wanted, &c->quality, f);
}

static void follow_window(estimator *e) {
    quality *q = &classifier_of(e)->quality;
    q->window = e->settings->window;
    q->in_window = size_min(q->in_window, q->window - 1);
}

/* Where the label's class has the probability p, the wrong label has pushed its score down by p, and the
 * right one pulls by 1 − p. With this weight, the two together pull as the right one alone would have. */
static double correction_weight(const estimator *e, const prediction *served, const label *y) {
    enum { HEAVIEST = 4 };
    size_t actual = classes_find(&e->settings->classes, y);
    bool binary = e->predictor.is_binary;
    if (!e->predictor.algorithm->gives_probabilities || !prediction_has_scores(served) ||
        !class_is_scored(served->scores, served->score_count, actual, binary))
        return 1;
    double p = class_probability(served->scores, served->score_count, actual, classify_link(e));
    return 1 / fmax(1 - p, 1.0 / HEAVIEST);
}

static double class_weight(const estimator *e, size_t class_index) {
    return counter_since(&quality_tally(&classifier_of(e)->quality, true)->classes[class_index].actual,
                         EARLIER);
}

static void write_description(const estimator *e, fields *record) {
    if (classify_is_open(e))
        classes_pack(&e->settings->classes, field(record, "classes"));
}

static bool read_description(estimator *e, const object *record, resources r, fault *f) {
    const object *list = object_get(record, "classes");
    if (list == NULL)
        return true;
    if (!read_type(list, "classes", MSGPACK_OBJECT_ARRAY, f))
        return false;
    if (!classify_is_open(e))
        return refuse(f, "classes are added to a model that is not open");
    for (size_t i = classes_count(&e->settings->classes); i < list->via.array.size; i++) {
        label y;
        if (!label_read(&list->via.array.ptr[i], "a class", &y, f))
            return false;
        if (classes_find(&e->settings->classes, &y) < i)
            return refuse(f, "classes holds %s twice", label_quote(&y).text);
        if (!classify_add_class(e, &y, r, f))
            return false;
    }
    e->unused_outputs = 0;
    return true;
}

static void write_state(const estimator *e, uint64_t since, fields *record) {
    const classifier *c = classifier_of(e);
    young_write(&c->young, since, record);
    quality_write(&c->quality, field(record, "quality"));
    cutoff_write(&c->cutoff, &e->settings->live, c->quality.binary, record);
}

static bool read_state(estimator *e, const object *record, fault *f) {
    classifier *c = classifier_of(e);
    const object *stored = object_get(record, "quality");
    if (stored == NULL)
        return refuse(f, "quality is missing");
    if (!quality_apply(&c->quality, stored, f) || !young_apply(&c->young, record, f))
        return false;
    classify_hold_back(e);
    return cutoff_apply(&c->cutoff, &e->settings->live, c->quality.binary, record, f);
}

const task task_classify = {
    .form = &form_classify,
    .objective = OBJECTIVE_CLASSES,
    .ability = "",
    .settings = {&setting_classes, &setting_expired_label},
    .silence = &setting_expired_label,
    .record_keys =
        (const char *const[]){"classes", "quality", "examples_needed", "backlogs", "sample", "cutoff", NULL},
    .figures = {{"recent_error", "perceptd_model_recent_error_ratio",
                 "The error over the last one to two windows."},
                {"recent_baseline", "perceptd_model_recent_baseline_ratio",
                 "The same for always naming the commonest class."},
                {"recent_log_loss", "perceptd_model_recent_log_loss",
                 "The log loss over the last one to two windows."},
                {"recent_weighted_log_loss", "perceptd_model_recent_weighted_log_loss",
                 "The same with each example counted by its weight."},
                {"recent_auc", "perceptd_model_recent_auc",
                 "The area under the ROC curve over the last one to two windows."}},
    .state_bytes = sizeof(classifier),
    .start = start,
    .stop = stop,
    .bytes = bytes,
    .check_target = classes_check,
    .learn = classify_learn,
    .predict = predict,
    .reply_bytes = reply_bytes,
    .memo_bytes = classify_memo_bytes,
    .write_memo = write_memo,
    .note_keyed = note_keyed,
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
    .read_state = read_state,
};
