/* `eval` for a classifier: counts the model's answers against the file's labels. */
#include "clients/cli/eval/class_sums.h"
#include "clients/cli/eval/eval.h"
#include "clients/cli/output/notices.h"
#include "clients/cli/output/show.h"

/* The predicted class is the reply's label, and not the best score, since the model may have a threshold. */
static bool count_answer(class_report *r, size_t actual, const percept_value *label, fault *f) {
    if (percept_type_of(label) == PERCEPT_NIL)
        return confusion_add(&r->confusion, actual, ABSTAINED) || fail_memory(f);
    char digits[24];
    file_label y = {percept_type_of(label) == PERCEPT_INTEGER, percept_integer(label), {0}};
    y.text.data = percept_bytes(label, &y.text.size);
    if (y.is_number)
        y.text = (span){digits, (size_t)snprintf(digits, sizeof digits, "%lld", (long long)y.number)};
    const known_label *predicted = NULL;
    return labels_resolve(r->labels, &y, &predicted, f) &&
           (confusion_add(&r->confusion, actual, predicted->place) || fail_memory(f));
}

static bool score_row(void *sums, const truth *actual, const percept_value *reply, size_t i, fault *f) {
    class_report *r = sums;
    if (!count_answer(r, actual->place, percept_at(percept_get(reply, "labels"), i), f))
        return false;
    return actual->place >= r->model_classes ||
           score_sums_add(&r->score_sums, reply, i, actual->place, actual->weight) || fail_memory(f);
}

static void report(stream *s, class_report *r) {
    labels_sort(&s->labels);
    ranking_finish(&r->score_sums.ranking);
    r->skipped = s->skipped;
    (s->command->json ? class_report_print_json : class_report_print_text)(r);
    double left_out = (double)s->rows - r->score_sums.ranked;
    if (r->model_classes == 0)
        say("the model %s has no classes yet", command_model(s->command));
    else if (left_out > 0)
        say("log loss and AUC leave out %s of classes that the model does not predict",
            counted(left_out, "row").text);
}

bool eval_classes(stream *s, fault *f) {
    if (!labels_from_stats(&s->labels, s->stats, f))
        return false;
    class_report r = {&s->labels, .model_classes = labels_count(&s->labels)};
    labels_survey(&s->labels, &s->reader, EXTENT_SAMPLE);
    print_columns(&s->reader);
    bool ok = eval_run(s, score_row, &r, f);
    if (ok)
        report(s, &r);
    score_sums_fini(&r.score_sums);
    dict_fini(&r.confusion.pairs);
    return ok;
}
