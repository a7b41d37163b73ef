/* The lines of `stats` about a model's decisions, its fields, its shadows and its policies. */
#include "clients/cli/output/show.h"

enum { MOST_FIELDS_SHOWN = 30, WIDEST_NAME = 32 };

static numeral share_at(const json_t *object, const char *key) {
    return share(figure_at(object, key));
}

static void add_cutoff(buffer *out, const json_t *stats, const char *key, bool is_moved) {
    if (json_object_get(stats, key) == NULL)
        return;
    buffer_printf(out, ROW "%.4g", key, number_at(stats, key));
    if (is_moved)
        buffer_printf(out, ", to hold a min_precision of %g%s", number_at(stats, "min_precision"),
                      number_at(stats, key) == 1 ? ", which is out of reach" : "");
    buffer_printf(out, "\n");
}

void add_decisions(buffer *out, const json_t *stats) {
    bool has_precision = json_object_get(stats, "min_precision") != NULL;
    add_cutoff(out, stats, "threshold", has_precision);
    add_cutoff(out, stats, "abstain_below", has_precision && json_object_get(stats, "threshold") == NULL);
    const json_t *abstention = json_object_get(stats, "abstention");
    if (!isnan(figure_at(abstention, "share")))
        buffer_printf(out, ROW "%s of recent examples, and %s of its answers were wrong\n", "abstained on",
                      share_at(abstention, "share").text, share_at(abstention, "error").text);
}

static void add_field(buffer *out, const char *name, const json_t *about, int width, bool with_predictions) {
    scoped_buffer escaped = {0};
    text_escape(span_of(name), &escaped);
    add_padded(out, buffer_span(&escaped), -width);
    buffer_printf(out, " %-8s %8s", text_at(about, "type"), share_at(about, "present").text);
    if (with_predictions)
        buffer_printf(out, " %14s", share_at(about, "present_in_predictions").text);
    if (strcmp(text_at(about, "type"), "category") == 0 && json_object_get(about, "new_categories") != NULL)
        buffer_printf(out, "  %s new", share_at(about, "new_categories").text);
    else if (json_object_get(about, "min") != NULL)
        buffer_printf(out, "  %.7g to %.7g", number_at(about, "min"), number_at(about, "max"));
    buffer_printf(out, "\n");
}

void add_fields(buffer *out, const json_t *stats) {
    json_t *all = json_object_get(stats, "fields");
    size_t width = strlen("sampled field");
    bool with_predictions = false;
    for (void *at = json_object_iter(all); at != NULL; at = json_object_iter_next(all, at)) {
        width = size_max(width, size_min(text_width(span_of(json_object_iter_key(at))), WIDEST_NAME));
        with_predictions |= json_object_get(json_object_iter_value(at), "present_in_predictions") != NULL;
    }
    if (json_object_size(all) > 0)
        buffer_printf(out, "\n%-*s %-8s %8s%s  values\n", (int)width, "sampled field", "type", "present",
                      with_predictions ? " in predictions" : "");
    size_t shown = 0;
    for (void *at = json_object_iter(all); at != NULL && shown < MOST_FIELDS_SHOWN;
         at = json_object_iter_next(all, at), shown++)
        add_field(out, json_object_iter_key(at), json_object_iter_value(at), (int)width, with_predictions);
    if (json_object_size(all) > shown)
        buffer_printf(out, "and %zu more; --json has them all\n", json_object_size(all) - shown);
}

static void add_comparison(buffer *out, const json_t *c) {
    const char *verdict = text_at(c, "verdict");
    const char *shadow = text_at(c, "shadow");
    const char *shadowed = text_at(c, "shadowed");
    if (number_at(c, "examples") == 0) {
        buffer_printf(out, "\nthe shadow %s has had no example to be compared with %s on\n", shadow,
                      shadowed);
    } else {
        buffer_printf(out, "\nthe shadow %s is %s than %s, on the last %s examples\n", shadow,
                      strcmp(verdict, "undecided") == 0 ? "not clearly better or worse" : verdict, shadowed,
                      grouped(number_at(c, "examples")).text);
        bool of_numbers = json_object_get(c, "rmse") != NULL;
        if (of_numbers)
            buffer_printf(out, ROW "%s against %s\n", "RMSE", amount(figure_at(c, "rmse")).text,
                          amount(figure_at(c, "shadowed_rmse")).text);
        else
            buffer_printf(out, ROW "%s against %s\n", "error", share_at(c, "error").text,
                          share_at(c, "shadowed_error").text);
        const char *measure = strcmp(text_at(c, "measure"), "brier") == 0 ? "squared error" : "error";
        buffer_printf(out, ROW "%+.4f in %s; from %+.4f to %+.4f, with 95%% confidence\n", "difference",
                      number_at(c, "difference"), of_numbers ? "relative squared error" : measure,
                      number_at(c, "lower"), number_at(c, "upper"));
    }
    if (number_at(c, "missed") > 0)
        buffer_printf(out, ROW "%s messages; the daemon's log says why\n", "missed",
                      grouped(number_at(c, "missed")).text);
}

void add_comparisons(buffer *out, const json_t *stats) {
    const json_t *shadows = json_object_get(stats, "shadowed_by");
    if (json_object_get(stats, "comparison") != NULL)
        add_comparison(out, json_object_get(stats, "comparison"));
    for (size_t i = 0; i < json_array_size(shadows); i++)
        add_comparison(out, json_array_get(shadows, i));
}

static void add_estimate(buffer *out, const char *title, const json_t *estimate) {
    buffer_printf(out, "%-26s %12s  ", title, amount(figure_at(estimate, "mean")).text);
    if (isnan(figure_at(estimate, "lower")))
        buffer_printf(out, "too thin to tell\n");
    else
        buffer_printf(out, "%s to %s\n", amount(number_at(estimate, "lower")).text,
                      amount(number_at(estimate, "upper")).text);
}

void add_estimates(buffer *out, const json_t *all, const char *policy, const char *noun) {
    buffer_printf(out, "on %-23s %12s  %s\n", counted(number_at(all, "examples"), noun).text, "mean reward",
                  "95% interval");
    if (json_object_get(all, "model") != NULL)
        add_estimate(out, "the model", json_object_get(all, "model"));
    add_estimate(out, policy, json_object_get(all, "earned"));
    add_estimate(out, "choosing uniformly", json_object_get(all, "uniform"));
    add_estimate(out, "always the first action", json_object_get(all, "first_action"));
    buffer_printf(out, "%s\n", text_at(all, "message"));
}
