/* `eval` for a classifier: counts the model's answers against the file's labels. */
#include "clients/cli/eval/class_report.h"
#include "clients/cli/eval/eval.h"
#include "clients/cli/output/notices.h"
#include "clients/cli/output/show.h"

typedef struct {
    size_t place; /* of the class */
    double weight;
} truth;

typedef struct {
    buffer truths; /* of the batch */
    confusion confusion;
    score_sums score_sums;
    size_t model_classes; /* the file's other labels have places after these */
} tally;

static bool take_row(stream *s, const example *e, const known_label *y, fault *f) {
    tally *t = s->context;
    if (!buffer_append(&t->truths, &(truth){y->place, e->weight}, sizeof(truth)))
        return fail_memory(f);
    return stream_add(s, e, NULL, f);
}

/* The predicted class is the reply's label. Scores cannot tell it, since the model decides what to answer. */
static bool count_row(stream *s, size_t actual, const percept_value *label, fault *f) {
    tally *t = s->context;
    if (percept_type_of(label) == PERCEPT_NIL)
        return confusion_add(&t->confusion, actual, ABSTAINED) || fail_memory(f);
    char digits[24];
    file_label y = {percept_type_of(label) == PERCEPT_INTEGER, percept_integer(label), {0}};
    y.text.data = percept_bytes(label, &y.text.size);
    if (y.is_number)
        y.text = (span){digits, (size_t)snprintf(digits, sizeof digits, "%lld", (long long)y.number)};
    const known_label *predicted = labels_resolve(&s->labels, &y, f);
    if (predicted == NULL)
        return false;
    return confusion_add(&t->confusion, actual, predicted->place) || fail_memory(f);
}

static bool send_batch(stream *s, bool idle, fault *f) {
    (void)idle;
    tally *t = s->context;
    percept_error error;
    percept_value *reply = percept_predict(s->command->client, s->command->model, s->batch, NULL, &error);
    bool ok = reply != NULL || fault_from(f, &error);
    size_t count = percept_batch_count(s->batch);
    for (size_t i = 0; ok && i < count; i++) {
        truth actual = BUFFER_ITEMS(&t->truths, truth)[i];
        ok = count_row(s, actual.place, percept_at(percept_get(reply, "labels"), i), f);
        if (ok && actual.place < t->model_classes)
            ok = score_sums_add(&t->score_sums, reply, i, actual.place, actual.weight) || fail_memory(f);
    }
    buffer_drop_front(&t->truths, count * sizeof(truth)); /* a large row that goes alone may be next */
    percept_free(reply);
    return ok;
}

static void report(stream *s) {
    tally *t = s->context;
    labels_sort(&s->labels);
    ranking_finish(&t->score_sums.ranking);
    class_report found = {&s->labels, &t->confusion, &t->score_sums, s->skipped};
    if (s->command->json)
        class_report_print_json(&found);
    else
        class_report_print_text(&found);
    double left_out = (double)s->rows - t->score_sums.ranked;
    if (t->model_classes == 0)
        say("the model %s has no classes yet", command_model(s->command));
    else if (left_out > 0)
        say("log loss and AUC leave out %s row%s of classes that the model does not predict",
            grouped(left_out).text, left_out == 1 ? "" : "s");
}

static bool count_and_report(stream *s, fault *f) {
    tally *t = s->context;
    if (!labels_from_stats(&s->labels, s->stats, f))
        return false;
    t->model_classes = labels_count(&s->labels);
    labels_survey(&s->labels, &s->reader, EXTENT_SAMPLE);
    print_columns(&s->reader);
    if (!eval_run(s, f))
        return false;
    report(s);
    return true;
}

bool eval_classes(stream *s, fault *f) {
    tally t = {0};
    s->take = take_row;
    s->send = send_batch;
    s->context = &t;
    bool ok = count_and_report(s, f);
    score_sums_fini(&t.score_sums);
    confusion_fini(&t.confusion);
    buffer_fini(&t.truths);
    s->context = NULL;
    return ok;
}
