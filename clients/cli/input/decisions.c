/* JSON Lines for a model that chooses. Logs are seldom written for perceptd, so this takes more than the
 * protocol does: a context under "context" or beside the actions, an action's features beside its id, and a
 * reward that is a boolean or in quotes. */
#include "clients/cli/input/formats.h"

static const char *const feature_keys[] = {FEATURE_KEYS, NULL};
static const char *const outcome_keys[] = {"action", "reward", "probability", NULL};
/* A log may hold the whole reply of `choose`, which its ranking shows. */
static const char *const reply_keys[] = {"ok", "ranking", "version", "outcome", NULL};

/* Moves `fields` into the example's `x`, and releases them. */
static void add_to_x(json_t *example, json_t *fields) {
    json_t *x = json_object_get(example, "x");
    if (json_is_object(x))
        json_object_update(fields, x);
    else if (x != NULL && !json_is_null(x))
        json_object_set(fields, "x", x);
    json_object_set_new(example, "x", fields);
}

static void gather_action(json_t *given) {
    json_t *fields = json_object();
    const char *name = NULL;
    json_t *value = NULL;
    void *next = NULL;
    json_object_foreach_safe(given, next, name, value) {
        if (strcmp(name, "id") != 0 && !is_among(name, feature_keys)) {
            json_object_set(fields, name, value);
            json_object_del(given, name);
        }
    }
    if (json_object_size(fields) > 0)
        add_to_x(given, fields);
    else
        json_decref(fields);
}

/* Anything but a boolean or a number in quotes stays as it is, to be refused or taken. */
static json_t *as_number(json_t *value) {
    double number = 0;
    if (json_is_boolean(value))
        return json_integer(json_is_true(value));
    if (json_is_string(value) && number_parse(text_trim(span_of(json_string_value(value))), &number) &&
        isfinite(number))
        return json_real(number);
    return json_incref(value);
}

static void remark_on_others(reader *r, json_t *others, bool are_context) {
    scoped_buffer words = {0};
    buffer_printf(&words, "%s: ", are_context ? "the context is" : "beside the context, these are left out");
    const char *name = NULL;
    json_t *value = NULL;
    size_t listed = 0;
    json_object_foreach(others, name, value)
        buffer_printf(&words, "%s%s", listed++ > 0 ? ", " : "", QUOTE(span_of(name)));
    reader_remark(r, are_context ? REMARK_LOOSE_CONTEXT : REMARK_LOOSE_KEYS, buffer_text(&words));
}

/* Beside a context that has a key of its own, other keys are such things as the time of the line. */
static void sort_members(reader *r, json_t *line) {
    decision_line *d = &r->decision;
    const char *key_name = r->options.columns.key ? r->options.columns.key : "key";
    bool has_reply = json_is_array(json_object_get(line, "ranking"));
    json_t *others = json_object();
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(line, name, value) {
        if (strcmp(name, key_name) == 0)
            d->key = json_is_null(value) ? NULL : json_incref(value);
        else if (is_among(name, outcome_keys))
            json_object_set_new(d->outcome, name,
                                strcmp(name, "action") == 0 ? json_incref(value) : as_number(value));
        else if (is_among(name, feature_keys) || strcmp(name, "actions") == 0)
            json_object_set(d->offer, name, value);
        else if (strcmp(name, "context") == 0 && json_object_get(line, "x") == NULL)
            json_object_set(d->offer, json_is_string(value) ? "text" : "x", value);
        else if (!has_reply || !is_among(name, reply_keys))
            json_object_set(others, name, value);
    }
    const json_t *x = json_object_get(d->offer, "x");
    const json_t *context = json_object_get(line, "context");
    bool has_context = context != NULL && !json_is_null(context);
    bool are_context = !json_is_object(x) && !json_is_array(x) && !has_context;
    if (json_object_size(others) > 0 &&
        !reader_has_remarked(r, are_context ? REMARK_LOOSE_CONTEXT : REMARK_LOOSE_KEYS))
        remark_on_others(r, others, are_context);
    if (json_object_size(others) > 0 && are_context)
        add_to_x(d->offer, others);
    else
        json_decref(others);
}

static read_status parse_line(reader *r, span text, fault *f) {
    decision_line *d = &r->decision;
    decision_line_clear(d);
    json_auto_t *line = jsonl_load_object(r, text, f);
    if (line == NULL)
        return READ_BAD;
    d->offer = json_object();
    d->outcome = json_object();
    sort_members(r, line);
    const json_t *actions = json_object_get(line, "actions");
    for (size_t i = 0; i < json_array_size(actions); i++)
        gather_action(json_array_get(actions, i));
    return read_as(READ_BAD, decision_line_check(d, r->options.holds == HOLDS_DECISIONS, f));
}

const format format_decisions = {"jsonl", .parse = parse_line};
