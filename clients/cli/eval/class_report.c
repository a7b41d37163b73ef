/* Prints what `eval` found, for a person or as JSON. */
#include "clients/cli/eval/class_sums.h"

#include "clients/cli/output/show.h"

enum { WIDEST_CONFUSION = 20, LEAST_WIDTH = 7, RARE_PERCENT = 10 };

/* In this file, a class `k` is an index into the labels in the order in which they are printed. */
static size_t place_of(const class_report *r, size_t k) {
    return labels_at(r->labels, k)->place;
}

static double count_of(const class_report *r, size_t actual, size_t predicted) {
    return confusion_count(&r->confusion, place_of(r, actual), place_of(r, predicted));
}

static class_counts counts_of(const class_report *r, size_t k) {
    return confusion_of_class(&r->confusion, place_of(r, k));
}

/* Adds the two to `entry`, and returns it. */
static json_t *with_precision_and_recall(json_t *entry, class_counts c) {
    json_object_set_new(entry, "precision", figure_json(precision_of(c)));
    json_object_set_new(entry, "recall", figure_json(recall_of(c)));
    return entry;
}

static void add_precision_and_recall(buffer *out, double count, class_counts c) {
    buffer_printf(out, " %11s %10s %8s\n", grouped(count).text, percent(c.right, c.predicted).text,
                  percent(c.right, c.actual).text);
}

static json_t *thresholds_to_json(const ranking *ranked) {
    threshold_table table = ranking_thresholds(ranked);
    json_t *list = json_array();
    for (size_t i = 0; i < table.count; i++) {
        threshold_row row = table.rows[i];
        json_t *entry =
            json_pack("{sfsI}", "threshold", row.threshold, "flagged", (json_int_t)row.counts.predicted);
        json_array_append_new(list, with_precision_and_recall(entry, row.counts));
    }
    return list;
}

void class_report_print_json(const class_report *r) {
    json_t *classes = json_array();
    json_t *table = json_array();
    for (size_t k = 0; k < labels_count(r->labels); k++) {
        class_counts c = counts_of(r, k);
        json_t *entry = json_pack("{sosI}", "label", label_to_json(&labels_at(r->labels, k)->label),
                                  "examples", (json_int_t)c.actual);
        json_array_append_new(classes, with_precision_and_recall(entry, c));
        json_t *counts = json_array();
        for (size_t other = 0; other < labels_count(r->labels); other++)
            json_array_append_new(counts, json_integer((json_int_t)count_of(r, k, other)));
        json_array_append_new(table, counts);
    }
    const confusion *all = &r->confusion;
    const score_sums *sums = &r->score_sums;
    json_auto_t *report =
        json_pack("{sIsIsosIsoso}", "examples", (json_int_t)all->rows, "correct", (json_int_t)all->right,
                  "accuracy", figure_json(ratio(all->right, all->rows)), "skipped", (json_int_t)r->skipped,
                  "classes", classes, "confusion", table);
    json_object_set_new(report, "log_loss", figure_json(score_sums_log_loss(sums, false)));
    json_object_set_new(report, "weighted_log_loss", figure_json(score_sums_log_loss(sums, true)));
    json_object_set_new(report, "auc", figure_json(score_sums_auc(sums)));
    json_object_set_new(report, "average_precision", figure_json(ranking_average_precision(&sums->ranking)));
    json_object_set_new(report, "thresholds", thresholds_to_json(&sums->ranking));
    json_object_set_new(report, "abstained", json_integer((json_int_t)all->abstained));
    json_object_set_new(report, "answered_accuracy",
                        figure_json(ratio(all->right, all->rows - all->abstained)));
    print_json(report);
}

/* Appends the class's name, if `out` is given, and returns its width. */
static int add_name(const class_report *r, size_t k, int width, buffer *out) {
    scoped_buffer name = {0};
    text_escape(labels_at(r->labels, k)->label.text, &name);
    int own = (int)text_width(buffer_span(&name));
    if (out != NULL)
        add_padded(out, buffer_span(&name), width);
    return own;
}

static bool is_rare(double part, double rows) {
    return part > 0 && 100 * part < RARE_PERCENT * rows;
}

/* Where one class has nearly all rows, a high accuracy means little, so that class's share is shown. */
static void add_baseline(const class_report *r, buffer *out) {
    double rows = r->confusion.rows;
    for (size_t k = 0; k < labels_count(r->labels); k++) {
        double actual = counts_of(r, k).actual;
        if (is_rare(rows - actual, rows)) {
            buffer_printf(out, "; always answering ");
            add_name(r, k, 0, out);
            buffer_printf(out, " gets %s", percent(actual, rows).text);
        }
    }
}

static void add_accuracy(const class_report *r, buffer *out) {
    const confusion *all = &r->confusion;
    buffer_printf(out, "accuracy %s (%s of %s)", percent(all->right, all->rows).text,
                  grouped(all->right).text, grouped(all->rows).text);
    add_baseline(r, out);
    buffer_printf(out, "\n");
    if (all->abstained == 0)
        return;
    double answered = all->rows - all->abstained;
    buffer_printf(out, "abstained on %s (%s)", counted(all->abstained, "row").text,
                  percent(all->abstained, all->rows).text);
    if (answered > 0)
        buffer_printf(out, "; accuracy on the rest %s (%s of %s)", percent(all->right, answered).text,
                      grouped(all->right).text, grouped(answered).text);
    buffer_printf(out, "\n");
}

static void add_score_figures(const score_sums *sums, buffer *out) {
    double log_loss = score_sums_log_loss(sums, false);
    double auc = score_sums_auc(sums);
    if (!isnan(log_loss))
        buffer_printf(out, "log loss %s\n", decimal(log_loss).text);
    if (!isnan(log_loss) && sums->weighted_loss != sums->loss)
        buffer_printf(out, "weighted log loss %s\n", decimal(score_sums_log_loss(sums, true)).text);
    if (!isnan(auc))
        buffer_printf(out, "AUC %s\n", decimal(auc).text);
}

static void add_average_precision(const class_report *r, buffer *out) {
    const ranking *ranked = &r->score_sums.ranking;
    buffer_printf(out, "average precision %s; chance gets %s, the share of class ",
                  decimal(ranking_average_precision(ranked)).text,
                  decimal(ranked->positives / ranked->rows).text);
    add_name(r, POSITIVE_PLACE, 0, out);
    buffer_printf(out, " (%s of %s)\n", grouped(ranked->positives).text, grouped(ranked->rows).text);
}

static void add_thresholds(const ranking *ranked, buffer *out) {
    threshold_table table = ranking_thresholds(ranked);
    const char *heading = ranked->of_probabilities ? "probability >=" : "score >=";
    size_t width = strlen(heading);
    for (size_t i = 0; i < table.count; i++)
        width = size_max(width, strlen(exact(table.rows[i].threshold).text));
    buffer_printf(out, "\n%-*s %11s %10s %8s\n", (int)width, heading, "flagged", "precision", "recall");
    for (size_t i = 0; i < table.count; i++) {
        threshold_row row = table.rows[i];
        buffer_printf(out, "%-*s", (int)width, exact(row.threshold).text);
        add_precision_and_recall(out, row.counts.predicted, row.counts);
    }
}

static void add_summary(const class_report *r, buffer *out) {
    const ranking *ranked = &r->score_sums.ranking;
    bool ranking_leads = is_rare(ranked->positives, ranked->rows);
    if (ranking_leads) {
        add_average_precision(r, out);
        add_thresholds(ranked, out);
        buffer_printf(out, "\n");
    }
    add_accuracy(r, out);
    add_score_figures(&r->score_sums, out);
    if (!ranking_leads && ranked->positives > 0) {
        add_average_precision(r, out);
        add_thresholds(ranked, out);
    }
}

static int confusion_width(const class_report *r, size_t k) {
    return 2 + (int)size_max((size_t)add_name(r, k, 0, NULL), strlen(grouped(r->confusion.rows).text));
}

static void add_confusion(const class_report *r, int name_width, buffer *out) {
    size_t count = labels_count(r->labels);
    bool abstained = r->confusion.abstained > 0;
    buffer_printf(out, "\n%*s  predicted\n%-*s", name_width, "", name_width, "actual");
    for (size_t k = 0; k < count; k++)
        add_name(r, k, confusion_width(r, k), out);
    if (abstained)
        buffer_printf(out, " %12s", "(abstained)");
    for (size_t actual = 0; actual < count; actual++) {
        buffer_printf(out, "\n");
        add_name(r, actual, -name_width, out);
        for (size_t k = 0; k < count; k++)
            buffer_printf(out, "%*s", confusion_width(r, k), grouped(count_of(r, actual, k)).text);
        if (abstained)
            buffer_printf(out, " %12s",
                          grouped(confusion_count(&r->confusion, place_of(r, actual), ABSTAINED)).text);
    }
    buffer_printf(out, "\n");
}

/* The later of two labels is the positive one by default, which for "fraud" and "ok" is not the one of
 * interest. */
static void print_if_negatives_are_rare(const class_report *r) {
    const ranking *ranked = &r->score_sums.ranking;
    if (!is_rare(ranked->rows - ranked->positives, ranked->rows))
        return;
    say("average precision and the thresholds are for the positive class, %s; to get them for the rare "
        "class, "
        "%s, name it last in --classes of a new model",
        QUOTE(labels_at(r->labels, POSITIVE_PLACE)->label.text), QUOTE(labels_at(r->labels, 0)->label.text));
}

void class_report_print_text(const class_report *r) {
    size_t count = labels_count(r->labels);
    size_t width = LEAST_WIDTH;
    for (size_t k = 0; k < count; k++)
        width = size_max(width, (size_t)add_name(r, k, 0, NULL));
    buffer out = {0};
    add_summary(r, &out);
    buffer_printf(&out, "\n%-*s %11s %10s %8s\n", (int)width, "class", "examples", "precision", "recall");
    for (size_t k = 0; k < count; k++) {
        class_counts c = counts_of(r, k);
        add_name(r, k, -(int)width, &out);
        add_precision_and_recall(&out, c.actual, c);
    }
    if (count <= WIDEST_CONFUSION)
        add_confusion(r, (int)width, &out);
    else
        buffer_printf(&out, "\nThe confusion table of %zu classes is in --json.\n", count);
    print_buffer(&out);
    print_if_negatives_are_rare(r);
    say_skipped(r->skipped, "");
}
