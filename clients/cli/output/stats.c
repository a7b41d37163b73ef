/* A model's stats for a person to read. */
#include "clients/cli/output/show.h"

#include "clients/cli/input/columns.h"

#define WIDE_ROW "%-18s "

static bool is_binary(const json_t *stats) {
    return json_array_size(json_object_get(stats, "classes")) == 2 &&
           !json_is_true(json_object_get(stats, "open"));
}

static void add_setting(buffer *out, const json_t *stats, const char *key) {
    buffer_printf(out, ROW, key);
    add_plain(out, json_object_get(stats, key));
    bool open = strcmp(key, "classes") == 0 && json_is_true(json_object_get(stats, "open"));
    buffer_printf(out, "%s\n", open ? " (open)" : "");
}

static void add_settings(buffer *out, const json_t *stats) {
    static const char *const of_classes[] = {"model", "algorithm", "classes", NULL};
    static const char *const of_numbers[] = {"model", "task", "algorithm", "interval", NULL};
    static const char *const of_choices[] = {"model", "task", "algorithm", "default_reward", NULL};
    const char *const *always = predicts_numbers(stats) ? of_numbers : of_classes;
    if (chooses(stats))
        always = of_choices;
    for (const char *const *key = always; *key != NULL; key++)
        add_setting(out, stats, *key);
    const json_t *chosen = json_object_get(stats, "chosen");
    for (size_t i = 0; i < json_array_size(chosen); i++) {
        const char *key = json_string_value(json_array_get(chosen, i));
        if (!is_one_of(span_of(key), always) && strcmp(key, "roles") != 0)
            add_setting(out, stats, key);
    }
    static const char *const if_in_force[] = {"shadows", "max_features", "feature_names"};
    for (size_t i = 0; i < COUNT_OF(if_in_force); i++)
        if (json_object_get(stats, if_in_force[i]) != NULL)
            add_setting(out, stats, if_in_force[i]);
    add_decisions(out, stats);
}

/* The label and the weight, which make no features, are known from the notes. */
static const char *role_shown(const json_t *noted, const char *name, const char *word) {
    for (size_t i = 0; strcmp(word, "ignored") == 0 && i < json_array_size(noted); i++)
        if (strcmp(text_at(json_array_get(noted, i), "name"), name) == 0)
            return text_at(json_array_get(noted, i), "role");
    return word;
}

static void add_to_group(json_t *groups, const char *word, const char *name) {
    if (json_object_get(groups, word) == NULL)
        json_object_set_new(groups, word, json_array());
    json_array_append_new(json_object_get(groups, word), json_string(name));
}

static void add_columns(buffer *out, const json_t *stats) {
    const json_t *noted = json_object_get(json_object_get(stats, "notes"), "columns");
    json_t *roles = json_object_get(stats, "roles");
    json_auto_t *groups = json_object();
    for (void *at = json_object_iter(roles); at != NULL; at = json_object_iter_next(roles, at)) {
        const char *name = json_object_iter_key(at);
        add_to_group(groups, role_shown(noted, name, text_at(roles, name)), name);
    }
    for (size_t i = 0; i < json_array_size(noted); i++) {
        const json_t *item = json_array_get(noted, i);
        if (json_object_get(roles, text_at(item, "name")) == NULL &&
            strcmp(text_at(item, "role"), role_name(ROLE_UNDECIDED)) != 0)
            add_to_group(groups, text_at(item, "role"), text_at(item, "name"));
    }
    for (void *at = json_object_iter(groups); at != NULL; at = json_object_iter_next(groups, at)) {
        buffer_printf(out, ROW, "columns");
        text_escape(span_of(json_object_iter_key(at)), out);
        buffer_printf(out, ": ");
        add_plain(out, json_object_iter_value(at));
        buffer_printf(out, "\n");
    }
}

static void add_points(buffer *out, const json_t *points) {
    for (size_t i = 0; i < json_array_size(points); i++) {
        const json_t *p = json_array_get(points, i);
        char when[48] = "";
        struct tm local;
        if (localtime_r(&(time_t){(time_t)number_at(p, "time")}, &local) != NULL)
            strftime(when, sizeof when, "%F %T %Z", &local);
        buffer_printf(out, ROW "%s  %s  %s examples\n", "restore point", text_at(p, "tag"), when,
                      grouped(number_at(p, "examples")).text);
    }
}

static void add_figures(buffer *out, const json_t *lifetime, const json_t *recent, const char *prefix) {
    static const struct {
        const char *key;
        const char *title;
        numeral (*show)(double value);
    } rows[] = {
        {"error", "error", share},
        {"baseline", "majority error", share},
        {"precision", "precision", share},
        {"recall", "recall", share},
        {"positive_share", "share of positives", share},
        {"mean_probability", "mean probability", share},
        {"log_loss", "log loss", decimal},
        {"baseline_log_loss", "constant log loss", decimal},
        {"auc", "AUC", decimal},
        {"rmse", "RMSE", amount},
        {"baseline_rmse", "running mean's", amount},
        {"mae", "absolute error", amount},
        {"coverage", "within interval", share},
        {"mean_reward", "mean reward", amount},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        char key[48];
        snprintf(key, sizeof key, "%s%s", prefix, rows[i].key);
        if (json_object_get(lifetime, key) != NULL)
            buffer_printf(out, WIDE_ROW "%13s %10s\n", rows[i].title,
                          rows[i].show(figure_at(lifetime, key)).text,
                          rows[i].show(figure_at(recent, key)).text);
    }
}

static bool differs_by_weight(const json_t *quality, const char *key) {
    char weighted[48];
    snprintf(weighted, sizeof weighted, "weighted_%s", key);
    return json_object_get(quality, weighted) != NULL &&
           number_at(quality, weighted) != number_at(quality, key);
}

/* The weighted figures are shown only where they say something else. */
static void add_quality(buffer *out, const json_t *lifetime, const json_t *recent) {
    buffer_printf(out, "\n" WIDE_ROW "%13s %10s\n",
                  json_object_get(lifetime, "mean_reward") ? "" : "before learning", "lifetime", "recent");
    buffer_printf(out, WIDE_ROW "%13s %10s\n", "examples", grouped(number_at(lifetime, "examples")).text,
                  grouped(number_at(recent, "examples")).text);
    add_figures(out, lifetime, recent, "");
    if (!differs_by_weight(lifetime, "error") && !differs_by_weight(lifetime, "baseline") &&
        !differs_by_weight(lifetime, "rmse"))
        return;
    buffer_printf(out, "\n" WIDE_ROW "%13s %10s\n", "counted by weight", "lifetime", "recent");
    add_figures(out, lifetime, recent, "weighted_");
}

static void add_positive_class(buffer *out, const json_t *stats) {
    buffer_printf(out, "Precision and recall are %s", is_binary(stats) ? "of " : "means over the classes");
    if (is_binary(stats))
        add_plain(out, json_array_get(json_object_get(stats, "classes"), 1));
    buffer_printf(out, ".\n");
}

static void add_standings(buffer *out, const json_t *stats) {
    const json_t *all = json_object_get(stats, "standings");
    bool of_numbers = predicts_numbers(stats) || chooses(stats);
    if (json_array_size(all) > 0)
        buffer_printf(out, "\n" WIDE_ROW "%13s %10s\n", "standings", of_numbers ? "RMSE" : "squared error",
                      of_numbers ? "absolute" : "error");
    for (size_t i = 0; i < json_array_size(all); i++) {
        const json_t *member = json_array_get(all, i);
        double own_share = number_at(member, "share");
        buffer_printf(
            out, WIDE_ROW "%13s %10s%s", text_at(member, "member"),
            (of_numbers ? amount(sqrt(number_at(member, "loss"))) : decimal(number_at(member, "loss"))).text,
            (of_numbers ? amount : share)(number_at(member, "error")).text, own_share > 0 ? "  serves" : "");
        if (own_share > 0 && own_share < 1)
            buffer_printf(out, " %.0f%%", 100 * own_share);
        buffer_printf(out, "\n");
    }
}

static void add_keys(buffer *out, json_t *counts) {
    size_t shown = 0;
    for (void *at = json_object_iter(counts); at != NULL; at = json_object_iter_next(counts, at)) {
        double count = json_number_value(json_object_iter_value(at));
        if (count > 0 && shown++ == 0)
            buffer_printf(out, ROW, "keys");
        if (count > 0)
            buffer_printf(out, "%s%s %s", shown > 1 ? ", " : "", grouped(count).text,
                          json_object_iter_key(at));
    }
    buffer_printf(out, "%s", shown > 0 ? "\n" : "");
}

static void add_waiting(buffer *out, const json_t *stats) {
    const char *noun = chooses(stats) ? "reward" : "label";
    double held = number_at(json_object_get(stats, "keys"), "held");
    if (held > 0)
        buffer_printf(out, ROW "%s, until older keys have had theirs\n", "held", counted(held, noun).text);
    if (number_at(stats, "presumed_after") > 0)
        buffer_printf(out, ROW "is learned after %s s without a %s\n", "silence",
                      amount(number_at(stats, "presumed_after")).text, noun);
}

static void add_alarms(buffer *out, const json_t *alarms) {
    for (size_t i = 0; i < json_array_size(alarms); i++) {
        buffer_printf(out, "\nwarning: ");
        add_plain(out, json_object_get(json_array_get(alarms, i), "message"));
        buffer_printf(out, "\n");
    }
}

static void add_any_estimates(buffer *out, const json_t *all, const char *policy, const char *noun) {
    if (all == NULL)
        return;
    buffer_printf(out, "\n");
    add_estimates(out, all, policy, noun);
}

static void add_outcomes(buffer *out, const json_t *stats) {
    if (chooses(stats))
        return;
    if (!predicts_numbers(stats)) {
        buffer_printf(out, ROW "%s (%s)\n", "mistakes", grouped(number_at(stats, "mistakes")).text,
                      percent(number_at(stats, "mistakes"), number_at(stats, "examples")).text);
        return;
    }
    buffer_printf(out, ROW "%s\n", "target mean", amount(number_at(stats, "target_mean")).text);
    buffer_printf(out, ROW "%s to each side\n", "intervals", amount(number_at(stats, "radius")).text);
    if (number_at(stats, "wild_targets") > 0)
        buffer_printf(out, ROW "%s, not learned\n", "wild targets",
                      grouped(number_at(stats, "wild_targets")).text);
}

static void add_forest(buffer *out, const json_t *forest) {
    if (forest == NULL)
        return;
    buffer_printf(out, ROW "%s leaves on %.0f inputs, from the last %s rows", "trees",
                  grouped(number_at(forest, "leaves")).text, number_at(forest, "inputs"),
                  grouped(number_at(forest, "rows")).text);
    if (number_at(forest, "drifts") > 0)
        buffer_printf(out, "; %.0f drift%s", number_at(forest, "drifts"),
                      number_at(forest, "drifts") == 1 ? "" : "s");
    buffer_printf(out, "%s\n",
                  json_is_true(json_object_get(forest, "serves"))
                      ? "; mixed with the member below that serves"
                      : "; no help so far, so auto serves alone");
}

void print_stats(const json_t *stats) {
    buffer out = {0};
    double examples = number_at(stats, "examples");
    add_settings(&out, stats);
    if (json_array_size(json_object_get(stats, "held_classes")) > 0) {
        buffer_printf(&out, ROW, "held back");
        add_plain(&out, json_object_get(stats, "held_classes"));
        buffer_printf(&out, " (too few examples to be predicted)\n");
    }
    add_columns(&out, stats);
    buffer_printf(&out, ROW "%s\n", "examples", grouped(examples).text);
    add_outcomes(&out, stats);
    add_forest(&out, json_object_get(stats, "forest"));
    buffer_printf(&out, ROW "%s\n", "features", grouped(number_at(stats, "features")).text);
    buffer_printf(&out, ROW "%s\n", "rejected", grouped(number_at(stats, "rejected")).text);
    buffer_printf(&out, ROW "%s\n", "version", grouped(number_at(stats, "version")).text);
    buffer_printf(&out, ROW "%s KiB\n", "memory", grouped(number_at(stats, "memory_bytes") / 1024).text);
    const json_t *from = json_object_get(stats, "stream");
    if (from != NULL)
        buffer_printf(&out, ROW "%s, at message %.0f, with %.0f to come and %.0f skipped\n", "stream",
                      text_at(from, "name"), number_at(from, "seq"), number_at(from, "pending"),
                      number_at(from, "skipped"));
    add_keys(&out, json_object_get(stats, "keys"));
    add_waiting(&out, stats);
    add_points(&out, json_object_get(stats, "restore_points"));
    if (examples > 0) {
        add_quality(&out, json_object_get(stats, "lifetime"), json_object_get(stats, "recent"));
        if (!predicts_numbers(stats) && !chooses(stats))
            add_positive_class(&out, stats);
        const json_t *estimates = json_object_get(stats, "estimates");
        add_any_estimates(&out, json_object_get(estimates, "choices"), "the model", "choice");
        add_any_estimates(&out, json_object_get(estimates, "logged"), "the logged policy", "logged decision");
        add_standings(&out, stats);
    }
    add_fields(&out, stats);
    add_comparisons(&out, stats);
    add_alarms(&out, json_object_get(stats, "alarms"));
    print_buffer(&out);
}
