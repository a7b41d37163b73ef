#include "clients/cli/output/notices.h"
#include "clients/cli/output/show.h"
#include "clients/cli/stream.h"
#include "clients/cli/verbs/verbs.h"

/* With --json, the reply's lists are gathered as text until the end. */
static const char *const list_names[] = {"labels",        "scores",       "values",   "lower", "upper",
                                         "probabilities", "explanations", "outcomes", "top"};

/* The lists up to the first of these are always printed for classes, and the next three for numbers. */
enum { FIRST_OF_NUMBERS = 2, FIRST_OPTIONAL = 5 };

typedef struct {
    buffer lists[COUNT_OF(list_names)];
    size_t rows;
    size_t repeated_keys;
    bool has_values;
    json_t *classes;
    char *options; /* of each request, as JSON; or NULL */
} output;

static bool is_always_printed(const output *o, size_t list) {
    return list < FIRST_OPTIONAL && (list >= FIRST_OF_NUMBERS) == o->has_values;
}

/* Of a number for each class, the winner's. */
static double winning(const percept_value *numbers) {
    double best = percept_number(percept_count(numbers) > 0 ? percept_at(numbers, 0) : numbers);
    for (size_t k = 1; k < percept_count(numbers); k++)
        best = fmax(best, percept_number(percept_at(numbers, k)));
    return best;
}

static void add_top(const percept_value *ranking, buffer *line) {
    for (size_t k = 0; k < percept_count(ranking); k++) {
        const percept_value *ranked = percept_at(ranking, k);
        const percept_value *probability = percept_get(ranked, "probability");
        buffer_append(line, "\t", 1);
        add_label(line, percept_get(ranked, "label"));
        buffer_printf(line, "\t%.4g",
                      percept_number(probability ? probability : percept_get(ranked, "score")));
    }
}

static void add_class(const percept_value *reply, size_t i, bool as_probability, buffer *line) {
    add_label(line, percept_at(percept_get(reply, "labels"), i));
    const percept_value *scores = percept_get(reply, as_probability ? "probabilities" : "scores");
    buffer_printf(line, "\t%s", exact(winning(percept_at(scores, i))).text);
    add_top(percept_at(percept_get(reply, "top"), i), line);
}

static void add_value(const percept_value *reply, size_t i, buffer *line) {
    for (size_t k = FIRST_OF_NUMBERS; k < FIRST_OPTIONAL; k++)
        buffer_printf(line, "%s%s", k > FIRST_OF_NUMBERS ? "\t" : "",
                      exact(percept_number(percept_at(percept_get(reply, list_names[k]), i))).text);
}

static void add_rows(const percept_value *reply, size_t count, bool as_probabilities, buffer *line) {
    const percept_value *explanations = percept_get(reply, "explanations");
    for (size_t i = 0; i < count; i++) {
        if (percept_get(reply, "values") != NULL)
            add_value(reply, i, line);
        else
            add_class(reply, i, as_probabilities, line);
        const percept_value *reasons = percept_at(explanations, i);
        for (size_t k = 0; k < percept_count(reasons); k++) {
            buffer_append(line, "\t", 1);
            add_label(line, percept_get(percept_at(reasons, k), "feature"));
            buffer_printf(line, " %+.4g",
                          percept_number(percept_get(percept_at(reasons, k), "contribution")));
        }
        buffer_append(line, "\n", 1);
    }
}

static int append_json(const char *text, size_t size, void *out) {
    return buffer_append(out, text, size) ? 0 : -1;
}

/* A list that first appears after skipped rows starts with their nulls. */
static void gather(output *o, size_t list, const json_t *value) {
    buffer *out = &o->lists[list];
    for (size_t missed = out->size == 0 ? o->rows : 0; missed > 0; missed--)
        buffer_printf(out, "null, ");
    json_dump_callback(value, append_json, out, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    buffer_printf(out, ", ");
}

static void gather_rows(output *o, const json_t *reply, size_t count) {
    for (size_t i = 0; i < count; i++, o->rows++) {
        for (size_t k = 0; k < COUNT_OF(list_names); k++) {
            const json_t *value = json_array_get(json_object_get(reply, list_names[k]), i);
            if (value != NULL || is_always_printed(o, k) || o->lists[k].size > 0)
                gather(o, k, value ? value : json_null());
        }
    }
}

static size_t count_repeated(const percept_value *outcomes) {
    size_t count = 0;
    for (size_t i = 0; i < percept_count(outcomes); i++) {
        span word;
        word.data = percept_bytes(percept_at(outcomes, i), &word.size);
        count += span_is(word, "repeated");
    }
    return count;
}

static bool send_batch(stream *s, bool idle, fault *f) {
    output *o = s->context;
    const command *c = s->command;
    if (s->reader.options.columns.learning && !setup_annotate(s, f))
        return false;
    percept_error error;
    percept_value *reply = percept_predict(c->client, c->model, s->batch, o->options, &error);
    if (reply == NULL)
        return fault_from(f, &error);
    if (c->probabilities && percept_get(reply, "probabilities") == NULL) {
        percept_free(reply);
        return refuse(f,
                      "the model %s gives no probabilities: its algorithm is %s, and auto, forest, logistic "
                      "or ftrl would",
                      command_model(c), text_at(s->stats, "algorithm"));
    }
    o->repeated_keys += count_repeated(percept_get(reply, "outcomes"));
    if (!c->json) {
        buffer out = {0};
        add_rows(reply, percept_batch_count(s->batch), c->probabilities, &out);
        print_buffer(&out);
        percept_free(reply);
        return !idle || !ferror(stdout) || fail(f, FAULT_SYSTEM, "cannot write the output");
    }
    json_t *json = reply_to_json(reply, f);
    gather_rows(o, json, json ? percept_batch_count(s->batch) : 0);
    json_decref(o->classes);
    o->classes = json_incref(json_object_get(json, "classes"));
    json_decref(json);
    return json != NULL;
}

/* A skipped row keeps its place, so that the output lines up with the file. */
static void skip_row(stream *s) {
    if (s->command->json)
        gather_rows(s->context, NULL, 1);
    else
        puts(stream_has_targets(s) ? "\t\t" : "\t");
}

static bool print_gathered(const output *o, fault *f) {
    for (size_t k = 0; k < COUNT_OF(list_names); k++) {
        if (o->lists[k].failed)
            return fail_memory(f);
        if (!is_always_printed(o, k) && o->lists[k].size == 0)
            continue;
        printf("%s\"%s\": [", k == (o->has_values ? FIRST_OF_NUMBERS : 0) ? "{" : ", ", list_names[k]);
        fwrite(buffer_span(&o->lists[k]).data, 1, o->lists[k].size - size_min(o->lists[k].size, 2), stdout);
        putchar(']');
    }
    if (o->classes != NULL) {
        printf(", \"classes\": ");
        json_dumpf(o->classes, stdout, JSON_ENSURE_ASCII);
    }
    puts("}");
    return true;
}

static char *options_of(const command *c) {
    json_auto_t *options = json_object();
    if (c->explain)
        json_object_set_new(options, "explain", json_true());
    if (c->top > 0)
        json_object_set_new(options, "top", json_integer((json_int_t)c->top));
    return json_object_size(options) > 0 ? json_dumps(options, 0) : NULL;
}

bool verb_predict(command *c, fault *f) {
    output o = {.options = options_of(c)};
    SCOPED(stream_close) stream s = {.take = stream_add, .send = send_batch, .skip = skip_row, .context = &o};
    bool ok = stream_open(&s, c, false, false, f) && labels_from_stats(&s.labels, s.stats, f);
    o.has_values = predicts_numbers(s.stats);
    if (ok && o.has_values && c->probabilities)
        ok = refuse(f, "the model %s predicts numbers, so it gives intervals and no probabilities",
                    command_model(c));
    if (ok)
        print_columns(&s.reader);
    ok = ok && stream_run(&s, f) && (!c->json || print_gathered(&o, f));
    if (ok)
        say_skipped(s.skipped, ", left empty in the output");
    if (ok && o.repeated_keys > 0)
        say("warning: %s of the keys waited already, and a label will go to the first row that had it",
            grouped((double)o.repeated_keys).text);
    free(o.options);
    json_decref(o.classes);
    for (size_t k = 0; k < COUNT_OF(list_names); k++)
        buffer_fini(&o.lists[k]);
    return ok;
}
