/* What all verbs share for such a model, and the verbs `choose` and `cancel`. */
#include "clients/cli/choosing.h"

#include "clients/cli/show.h"
#include "proto/scoring/policy/policy.h"

/* The crosses of a batch stay well within those of a message. */
enum { WORK_A_BATCH = MAX_FEATURES / 4 };

static bool take_roles(const column_options *o, bool learning, json_t *roles, fault *f) {
    for (size_t i = 0; i < o->choice_count; i++) {
        const column_choice *given = &o->choices[i];
        if (given->role == ROLE_LABEL || given->role == ROLE_WEIGHT)
            return refuse(f,
                          "--label and --weight are not for decisions, whose lines have action and reward");
        if (!learning)
            return refuse(f, "a model keeps the roles of its fields, and percept learn gives it them");
        if (json_object_set_new(roles, given->column, json_string(role_name(given->role))) != 0)
            return refuse(f, "the name of a field is not UTF-8");
    }
    return true;
}

bool choosing_open(stream *s, bool learning, fault *f) {
    command *c = s->command;
    if (c->input.columns.absent.is_given || c->input.no_header || c->input.delimiter != 0)
        return refuse(f,
                      "--absent, --no-header and --delimiter are for tables, and decisions are JSON Lines");
    if (c->epochs > 1 || c->shuffle)
        return refuse(f,
                      "--epochs and --shuffle are not for decisions, since the estimates need each one once");
    if (c->seed != 0)
        return refuse(f, "--seed is for --shuffle; give the seed of a model's draws as --set seed=N");
    s->new_roles = json_object();
    if (!take_roles(&c->input.columns, learning, s->new_roles, f))
        return false;
    json_t *roles = json_object();
    json_object_update(roles, json_object_get(s->stats, "roles"));
    json_object_update(roles, s->new_roles);
    s->opened = true;
    bool ok = reader_open_decisions(&s->reader, &c->input, roles, f);
    json_decref(roles);
    return ok;
}

bool choosing_add_line(stream *s, bool with_outcome, fault *f) {
    decision_line *d = &s->reader.decision;
    if (s->batch_work + d->work > WORK_A_BATCH && !stream_send(s, false, f))
        return false;
    if (with_outcome)
        json_object_update(d->offer, d->outcome);
    percept_error error;
    char *text = json_dumps(d->offer, JSON_COMPACT);
    bool ok = text ? percept_add_json(s->batch, text, &error) || fault_from(f, &error) : fail_memory(f);
    free(text);
    s->batch_work += d->work;
    return ok && (percept_batch_bytes(s->batch) < s->command->batch_bytes || stream_send(s, false, f));
}

static void print_choice(const command *c, percept_value *reply) {
    if (c->json) {
        json_t *json = reply_to_json(reply, NULL, &(fault){0});
        print_json(json);
        json_decref(json);
        return;
    }
    buffer out = {0};
    add_label(&out, percept_get(reply, "key"));
    buffer_printf(&out, "\t");
    add_label(&out, percept_get(reply, "action"));
    buffer_printf(&out, "\t%s\n", exact(percept_number(percept_get(reply, "probability"))).text);
    print_buffer(&out);
    buffer_fini(&out);
    percept_free(reply);
}

/* The key is made here, so that the request can be sent again after a restart. */
static bool choose_for_line(stream *s, const example *e, const known_label *y, fault *f) {
    (void)e, (void)y;
    decision_line *d = &s->reader.decision;
    char made[MADE_KEY_BYTES + 1];
    if (d->key == NULL && !choice_make_key(made, f))
        return false;
    json_object_set_new(d->offer, "key", d->key ? json_incref(d->key) : json_string(made));
    char *text = json_dumps(d->offer, JSON_COMPACT);
    if (text == NULL)
        return fail_memory(f);
    percept_error error;
    percept_value *reply = percept_request(s->command->client, "choose", s->command->model, text, &error);
    free(text);
    if (reply == NULL) {
        fault_from(f, &error);
        return reader_blame(&s->reader, f);
    }
    print_choice(s->command, reply);
    return fflush(stdout) == 0 || fail(f, FAULT_SYSTEM, "cannot write the output");
}

/* A skipped line keeps its place, so that the output lines up with the file. */
static void skip_line(stream *s) {
    puts(s->command->json ? "null" : "\t\t");
}

bool verb_choose(command *c, fault *f) {
    stream s = {.take = choose_for_line, .skip = skip_line};
    c->input.holds = HOLDS_OFFERS;
    bool ok = stream_open(&s, c, false, false, f) && stream_run(&s, f);
    if (ok)
        say_skipped(s.skipped, ", left empty in the output");
    stream_close(&s);
    return ok;
}

static void tell_cancelled(const command *c, const json_t *reply) {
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
    return report_reply(c, ask(c, "cancel", fields, f), tell_cancelled);
}
