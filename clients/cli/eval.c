#include "clients/cli/scoresheet.h"
#include "clients/cli/show.h"
#include "clients/cli/stream.h"

enum { WIDEST_CONFUSION = 20, LEAST_WIDTH = 7 };

typedef struct {
    size_t place; /* of the class */
    double weight;
} truth;

typedef struct {
    buffer truths; /* of the batch */
    dict pairs;    /* a true and a predicted place, to their count */
    scoresheet scoresheet;
    size_t model_classes; /* the file's other labels have places after these */
} tally;

typedef struct {
    double right;
    double actual;
    double predicted;
} class_tally;

static double count_of(const stream *s, size_t actual, size_t predicted) {
    const tally *t = s->context;
    size_t pair[] = {labels_at(&s->labels, actual)->place, labels_at(&s->labels, predicted)->place};
    const size_t *count = dict_find(&t->pairs, (span){(const char *)pair, sizeof pair});
    return count ? (double)*count : 0;
}

static class_tally tally_of(const stream *s, size_t k) {
    const tally *t = s->context;
    size_t place = labels_at(&s->labels, k)->place;
    class_tally c = {count_of(s, k, k), 0, 0};
    DICT_EACH (size_t, count, &t->pairs) {
        const u64le *pair = (const u64le *)dict_key(count).data;
        c.actual += pair[0] == place ? (double)*count : 0;
        c.predicted += pair[1] == place ? (double)*count : 0;
    }
    return c;
}

static bool take_row(stream *s, const example *e, const known_label *y, fault *f) {
    tally *t = s->context;
    if (!buffer_append(&t->truths, &(truth){y->place, e->weight}, sizeof(truth)))
        return fail_memory(f);
    return stream_add(s, e, NULL, f);
}

static bool count_row(stream *s, size_t actual, const percept_value *label, fault *f) {
    tally *t = s->context;
    char digits[24];
    file_label y = {percept_type_of(label) == PERCEPT_INTEGER, percept_integer(label), {0}};
    y.text.data = percept_bytes(label, &y.text.size);
    if (y.is_number)
        y.text = (span){digits, (size_t)snprintf(digits, sizeof digits, "%lld", (long long)y.number)};
    if (y.text.size == 0)
        return refuse(f, "the model %s has no classes yet", command_model(s->command));
    const known_label *predicted = labels_resolve(&s->labels, &y, f);
    if (predicted == NULL)
        return false;
    size_t *count =
        dict_ensure(&t->pairs, (span){(const char *)(size_t[]){actual, predicted->place}, 2 * sizeof(size_t)},
                    sizeof *count);
    return count ? ++*count > 0 : fail_memory(f);
}

static bool send_batch(stream *s, bool idle, fault *f) {
    (void)idle;
    tally *t = s->context;
    percept_error error;
    percept_value *reply = percept_predict(s->command->client, s->command->model, s->batch, NULL, &error);
    bool ok = reply != NULL || fault_from(f, &error);
    for (size_t i = 0; ok && i < BUFFER_COUNT(&t->truths, truth); i++) {
        truth actual = BUFFER_ITEMS(&t->truths, truth)[i];
        ok = count_row(s, actual.place, percept_at(percept_get(reply, "labels"), i), f);
        if (ok && actual.place < t->model_classes)
            ok = scoresheet_add(&t->scoresheet, reply, i, actual.place, actual.weight) || fail_memory(f);
    }
    buffer_clear(&t->truths);
    percept_free(reply);
    return ok;
}

static double count_right(const stream *s) {
    double right = 0;
    for (size_t k = 0; k < labels_count(&s->labels); k++)
        right += count_of(s, k, k);
    return right;
}

static json_t *figure(double value) {
    return isnan(value) ? json_null() : json_real(value);
}

static json_t *ratio(double part, double whole) {
    return whole > 0 ? json_real(part / whole) : json_null();
}

static void print_as_json(const stream *s) {
    json_t *classes = json_array();
    json_t *confusion = json_array();
    for (size_t k = 0; k < labels_count(&s->labels); k++) {
        class_tally c = tally_of(s, k);
        json_array_append_new(
            classes, json_pack("{sosIsoso}", "label", label_to_json(&labels_at(&s->labels, k)->label),
                               "examples", (json_int_t)c.actual, "precision", ratio(c.right, c.predicted),
                               "recall", ratio(c.right, c.actual)));
        json_t *counts = json_array();
        for (size_t other = 0; other < labels_count(&s->labels); other++)
            json_array_append_new(counts, json_integer((json_int_t)count_of(s, k, other)));
        json_array_append_new(confusion, counts);
    }
    json_t *report = json_pack("{sIsIsosIsoso}", "examples", (json_int_t)s->rows, "correct",
                               (json_int_t)count_right(s), "accuracy", ratio(count_right(s), (double)s->rows),
                               "skipped", (json_int_t)s->skipped, "classes", classes, "confusion", confusion);
    const scoresheet *sheet = &((const tally *)s->context)->scoresheet;
    json_object_set_new(report, "log_loss", figure(scoresheet_log_loss(sheet, false)));
    json_object_set_new(report, "weighted_log_loss", figure(scoresheet_log_loss(sheet, true)));
    json_object_set_new(report, "auc", figure(scoresheet_auc(sheet)));
    print_json(report);
    json_decref(report);
}

/* Appends the class's name, if `out` is given, and returns its width. */
static int add_name(const stream *s, size_t place, int width, buffer *out) {
    buffer name = {0};
    text_escape(labels_at(&s->labels, place)->label.text, &name);
    int own = (int)text_width(buffer_span(&name));
    if (out != NULL)
        add_padded(out, buffer_span(&name), width);
    buffer_fini(&name);
    return own;
}

static int confusion_width(const stream *s, size_t place) {
    return 2 + (int)size_max((size_t)add_name(s, place, 0, NULL), strlen(grouped((double)s->rows).text));
}

static void add_confusion(const stream *s, int name_width, buffer *out) {
    size_t count = labels_count(&s->labels);
    buffer_printf(out, "\n%*s  predicted\n%-*s", name_width, "", name_width, "actual");
    for (size_t k = 0; k < count; k++)
        add_name(s, k, confusion_width(s, k), out);
    for (size_t actual = 0; actual < count; actual++) {
        buffer_printf(out, "\n");
        add_name(s, actual, -name_width, out);
        for (size_t k = 0; k < count; k++)
            buffer_printf(out, "%*s", confusion_width(s, k), grouped(count_of(s, actual, k)).text);
    }
    buffer_printf(out, "\n");
}

static void add_score_figures(const scoresheet *sheet, buffer *out) {
    double log_loss = scoresheet_log_loss(sheet, false);
    double auc = scoresheet_auc(sheet);
    if (!isnan(log_loss))
        buffer_printf(out, "log loss %s\n", decimal(log_loss).text);
    if (!isnan(log_loss) && sheet->weighted_loss != sheet->loss)
        buffer_printf(out, "weighted log loss %s\n", decimal(scoresheet_log_loss(sheet, true)).text);
    if (!isnan(auc))
        buffer_printf(out, "AUC %s\n", decimal(auc).text);
}

static void print_as_text(const stream *s) {
    size_t count = labels_count(&s->labels);
    size_t width = LEAST_WIDTH;
    for (size_t k = 0; k < count; k++)
        width = size_max(width, (size_t)add_name(s, k, 0, NULL));
    buffer out = {0};
    buffer_printf(&out, "accuracy %s (%s of %s)\n", percent(count_right(s), (double)s->rows).text,
                  grouped(count_right(s)).text, grouped((double)s->rows).text);
    add_score_figures(&((const tally *)s->context)->scoresheet, &out);
    buffer_printf(&out, "\n%-*s %11s %10s %8s\n", (int)width, "class", "examples", "precision", "recall");
    for (size_t k = 0; k < count; k++) {
        class_tally c = tally_of(s, k);
        add_name(s, k, -(int)width, &out);
        buffer_printf(&out, " %11s %10s %8s\n", grouped(c.actual).text, percent(c.right, c.predicted).text,
                      percent(c.right, c.actual).text);
    }
    if (count <= WIDEST_CONFUSION)
        add_confusion(s, (int)width, &out);
    else
        buffer_printf(&out, "\nThe confusion table of %zu classes is in --json.\n", count);
    print_buffer(&out);
    buffer_fini(&out);
    if (s->skipped > 0)
        say("skipped %s bad row%s", grouped((double)s->skipped).text, s->skipped == 1 ? "" : "s");
}

bool verb_eval(command *c, fault *f) {
    tally t = {0};
    stream s = {.take = take_row, .send = send_batch, .context = &t};
    bool ok = stream_open(&s, c, false, true, f) && labels_from_stats(&s.labels, s.stats, f);
    if (ok) {
        t.model_classes = labels_count(&s.labels);
        labels_survey(&s.labels, &s.reader, EXTENT_SAMPLE);
        tell_columns(&s.reader);
    }
    ok = ok && stream_run(&s, f) && (s.rows > 0 || refuse(f, "%s has no examples", reader_name(&s.reader)));
    labels_sort(&s.labels);
    if (ok)
        (c->json ? print_as_json : print_as_text)(&s);
    double left_out = (double)s.rows - t.scoresheet.ranked;
    if (ok && left_out > 0)
        say("log loss and AUC leave out %s row%s of classes that the model does not predict",
            grouped(left_out).text, left_out == 1 ? "" : "s");
    stream_close(&s);
    scoresheet_fini(&t.scoresheet);
    dict_fini(&t.pairs);
    buffer_fini(&t.truths);
    return ok;
}
