/* The verbs `choose` and `cancel`. */
#include "clients/cli/output/show.h"
#include "clients/cli/stream.h"
#include "clients/cli/verbs/verbs.h"
#include "proto/scoring/policy/policy.h"

static void print_choice(const command *c, percept_value *reply) {
    if (c->json) {
        json_auto_t *json = reply_to_json(reply, &(fault){0});
        print_json(json);
        return;
    }
    buffer out = {0};
    add_label(&out, percept_get(reply, "key"));
    buffer_printf(&out, "\t");
    add_label(&out, percept_get(reply, "action"));
    buffer_printf(&out, "\t%s\n", exact(percept_number(percept_get(reply, "probability"))).text);
    print_buffer(&out);
    percept_free(reply);
}

/* The key is made here, so that the request can be sent again after a restart. */
static bool choose_for_line(stream *s, const example *, const known_label *, fault *f) {
    decision_line *d = &s->reader.decision;
    char made[MADE_KEY_BYTES + 1];
    if (d->key == NULL && !choice_make_key(made, f))
        return false;
    json_object_set_new(d->offer, "key", d->key ? json_incref(d->key) : json_string(made));
    percept_value *reply = call_daemon_raw(s->command, "choose", json_incref(d->offer), f);
    if (reply == NULL)
        return reader_blame(&s->reader, f);
    print_choice(s->command, reply);
    return (fflush(stdout) == 0 && !ferror(stdout)) || fail(f, FAULT_SYSTEM, "cannot write the output");
}

/* A skipped line keeps its place, so that the output lines up with the file. */
static void skip_line(stream *s) {
    puts(s->command->json ? "null" : "\t\t");
}

bool verb_choose(command *c, fault *f) {
    SCOPED(stream_close) stream s = {.take = choose_for_line, .skip = skip_line};
    c->input.holds = HOLDS_OFFERS;
    bool ok = stream_open(&s, c, false, false, f) && stream_run(&s, f);
    if (ok)
        say_skipped(s.skipped, ", left empty in the output");
    return ok;
}

static void print_cancelled(const command *c, const json_t *reply) {
    const char *outcome = json_string_value(json_array_get(json_object_get(reply, "outcomes"), 0));
    const char *words = "is not known";
    if (strcmp(outcome, "cancelled") == 0)
        words = "is cancelled";
    else if (strcmp(outcome, "unknown") != 0)
        words = strcmp(outcome, "expired") == 0 ? "has stopped waiting already"
                                                : "has had its label or reward already";
    say("the key %s of %s %s", QUOTE(span_of(c->operand)), command_model(c), words);
}

bool verb_cancel(command *c, fault *f) {
    json_t *fields = json_pack("{ss}", "key", c->operand);
    if (fields == NULL)
        return refuse(f, "the key is not UTF-8");
    return print_reply(c, call_daemon(c, "cancel", fields, f), print_cancelled);
}
