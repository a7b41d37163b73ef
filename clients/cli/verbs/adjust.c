/* The verbs that look into a live model and adjust it. */
#include "clients/cli/command.h"
#include "clients/cli/output/show.h"
#include "clients/cli/verbs/verbs.h"

#include <stdlib.h>
#include <strings.h>

static void print_configured(const command *c, const json_t *reply) {
    static const char *const names[] = {"threshold",      "min_precision", "abstain_below", "max_features",
                                        "feature_names",  "key_seconds",   "key_bytes",     "expired_label",
                                        "default_reward", "window",        "label_delay",   "ngrams",
                                        "crosses"};
    buffer out = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const json_t *value = json_object_get(reply, names[i]);
        if (value == NULL)
            continue;
        buffer_printf(&out, "%-15s ", names[i]);
        if (json_is_null(value) || (json_is_array(value) && json_array_size(value) == 0))
            buffer_printf(&out, "none");
        else if (json_is_real(value) && fabs(json_real_value(value)) < 1)
            buffer_printf(&out, "%.4g", json_real_value(value));
        else
            add_plain(&out, value);
        buffer_printf(&out, "\n");
    }
    print_buffer(&out);
    const char *undo = json_string_value(json_object_get(reply, "undo"));
    if (undo != NULL)
        say("%s has forgotten features; to undo this, roll back to %s", command_model(c), undo);
}

/* `--set NAME=null` gives a setting its default back. */
static void parse_nulls(json_t *settings) {
    for (void *at = json_object_iter(settings); at != NULL; at = json_object_iter_next(settings, at))
        if (strcmp(text_at(settings, json_object_iter_key(at)), "null") == 0)
            json_object_iter_set_new(settings, at, json_null());
}

/* A file may have given a model classes that are the texts "false" or "0". */
static void match_expired_label(command *c) {
    const json_t *given = json_object_get(c->settings, "expired_label");
    if (!(json_is_boolean(given) || json_is_number(given)) || c->nats != NULL)
        return;
    json_auto_t *stats = call_daemon(c, "stats", NULL, &(fault){0});
    const json_t *all = json_object_get(stats, "classes");
    char *spelt = json_dumps(given, JSON_ENCODE_ANY);
    for (size_t i = 0; i < json_array_size(all); i++) {
        const char *name = json_string_value(json_array_get(all, i));
        if (name != NULL && spelt != NULL && strcasecmp(name, spelt) == 0)
            json_object_set(c->settings, "expired_label", json_array_get(all, i));
    }
    free(spelt);
}

bool verb_configure(command *c, fault *f) {
    parse_nulls(c->settings);
    match_expired_label(c);
    return send_settings(c, "configure", print_configured, f);
}

static void print_classes(const command *c, const json_t *reply) {
    const json_t *all = json_object_get(reply, "classes");
    buffer out = {0};
    for (size_t i = 0; i < json_array_size(all); i++) {
        add_plain(&out, json_array_get(all, i));
        buffer_printf(&out, "\n");
    }
    print_buffer(&out);
    if (json_object_get(reply, "undo") != NULL)
        say("changed the classes of %s; to undo this, roll back to %s", command_model(c),
            text_at(reply, "undo"));
}

/* With nothing to change it asks for `stats`, which needs fewer rights. */
bool verb_classes(command *c, fault *f) {
    if (c->renamed != NULL)
        return refuse(f, "--rename %s needs a --to after it", QUOTE(span_of(c->renamed)));
    if (json_object_size(c->settings) > 0)
        return send_settings(c, "classes", print_classes, f);
    json_auto_t *stats = call_daemon(c, "stats", NULL, f);
    if (predicts_numbers(stats) || chooses(stats))
        return refuse(f, "the model %s %s, and has no classes", command_model(c),
                      chooses(stats) ? "chooses" : "predicts numbers");
    json_t *reply = stats ? json_pack("{sO}", "classes", json_object_get(stats, "classes")) : NULL;
    return print_reply(c, reply, print_classes);
}

/* A table with tabs between its cells, like that of `predict`. */
static void print_features(const percept_value *reply) {
    const percept_value *all = percept_get(reply, "features");
    buffer out = {0};
    size_t nameless = 0;
    buffer_printf(&out, "strength\tweight\tclass\tfeature\n");
    for (size_t i = 0; i < percept_count(all); i++) {
        const percept_value *found = percept_at(all, i);
        buffer_printf(&out, "%.4g\t%.4g\t", percept_number(percept_get(found, "strength")),
                      percept_number(percept_get(found, "weight")));
        add_label(&out, percept_get(found, "class"));
        buffer_printf(&out, "\t");
        add_label(&out, percept_get(found, "feature"));
        buffer_printf(&out, "\n");
        nameless += percept_type_of(percept_get(found, "feature")) == PERCEPT_INTEGER;
    }
    print_buffer(&out);
    if (nameless > 0)
        say("%zu of these are shown by index: they came without a name, or the model has not kept it",
            nameless);
}

bool verb_features(command *c, fault *f) {
    json_t *fields = json_pack("{ss?}", "class", c->wanted_class);
    if (fields == NULL)
        return refuse(f, "the class is not UTF-8");
    if (c->top > 0)
        json_object_set_new(fields, "top", json_integer((json_int_t)c->top));
    if (c->json)
        return print_reply(c, call_daemon(c, "features", fields, f), NULL);
    scoped_value *reply = call_daemon_raw(c, "features", fields, f);
    if (reply != NULL)
        print_features(reply);

    return reply != NULL;
}

static void print_promoted(const command *c, const json_t *reply) {
    const char *live = text_at(reply, "model");
    bool is_duplicate = json_is_true(json_object_get(reply, "duplicate"));
    if (is_duplicate && c->undoing)
        say("nothing has changed, since %s and %s have been swapped back already", live, command_model(c));
    else if (is_duplicate)
        say("nothing has changed, since %s has been promoted already and now holds the model that it "
            "displaced; --undo swaps them back",
            command_model(c));
    else if (c->undoing)
        say("%s has its earlier model again, and %s shadows it as before", live, command_model(c));
    else
        say("%s now has the model of %s, and its earlier one goes on as the shadow %s; --undo swaps them "
            "back",
            live, command_model(c), command_model(c));
}

bool verb_promote(command *c, fault *f) {
    if (c->model == NULL)
        return refuse(f, "name the shadow to promote with --model");
    if (c->undoing)
        json_object_set_new(c->settings, "undo", json_true());
    return send_settings(c, "promote", print_promoted, f);
}
