/* percept label and percept reward: a file of labels or rewards, for what waits under their keys. The verb's
 * name is the operation's, and the word for what the file holds. */
#include "clients/cli/output/show.h"
#include "clients/cli/stream.h"
#include "clients/cli/verbs/verbs.h"

enum { LABELS_A_MESSAGE = 2048 };

/* As the protocol names them. */
static const char *const outcome_names[] = {"learned", "repeated", "expired", "unknown", "cancelled"};
static const char *const outcome_warnings[] = {NULL, "had a label already", "had stopped waiting",
                                               "never came with a prediction, or expired long ago",
                                               "had been cancelled"};
static const char *const reward_warnings[] = {NULL, "had a reward already", "had stopped waiting",
                                              "never came with a choice, or expired long ago",
                                              "had been cancelled"};

typedef struct {
    json_t *examples; /* of the next message */
    size_t counts[COUNT_OF(outcome_names)];
} feedback;

static bool gives_rewards(const stream *s) {
    return s->command->input.columns.has_rewards;
}

static bool take_row(stream *s, const example *e, const known_label *y, fault *f) {
    feedback *all = s->context;
    json_t *outcome = stream_has_targets(s) ? json_real(e->target) : label_to_json(&y->label);
    json_t *row =
        json_pack("{soso}", "key", label_to_json(&e->key), gives_rewards(s) ? "reward" : "y", outcome);
    if (!gives_rewards(s))
        json_object_set_new(row, "weight", json_real(e->weight));
    if (json_array_append_new(all->examples, row) != 0)
        return fail_memory(f);
    return ++s->rows_beside_batch < LABELS_A_MESSAGE || stream_send(s, false, f);
}

static bool send_labels(stream *s, bool, fault *f) {
    feedback *all = s->context;
    json_auto_t *reply =
        call_daemon(s->command, s->command->verb->name, json_pack("{sO}", "examples", all->examples), f);
    const json_t *outcomes = json_object_get(reply, "outcomes");
    for (size_t i = 0; i < json_array_size(outcomes); i++)
        for (size_t k = 0; k < COUNT_OF(outcome_names); k++)
            all->counts[k] += strcmp(json_string_value(json_array_get(outcomes, i)), outcome_names[k]) == 0;
    json_array_clear(all->examples);

    return reply != NULL;
}

static void print_as_json(const stream *s) {
    const feedback *all = s->context;
    json_auto_t *summary =
        json_pack("{sssI}", "model", command_model(s->command), "skipped", (json_int_t)s->skipped);
    for (size_t k = 0; k < COUNT_OF(outcome_names); k++)
        json_object_set_new(summary, outcome_names[k], json_integer((json_int_t)all->counts[k]));
    print_json(summary);
}

static void summarise(const stream *s) {
    const feedback *all = s->context;
    say("%s learned %s of %s", command_model(s->command), grouped((double)all->counts[0]).text,
        counted((double)s->rows, s->command->verb->name).text);
    for (size_t k = 1; k < COUNT_OF(outcome_names); k++)
        if (all->counts[k] > 0)
            say("warning: %s %s: %s %s", grouped((double)all->counts[k]).text, outcome_names[k],
                all->counts[k] == 1 ? "its key" : "their keys",
                (gives_rewards(s) ? reward_warnings : outcome_warnings)[k]);
    say_skipped(s->skipped, "");
}

static bool send_file(stream *s, fault *f) {
    const feedback *all = s->context;
    labels_survey(&s->labels, &s->reader, EXTENT_SAMPLE);
    stream_catch_signals();
    if (stream_run(s, f))
        return s->rows > 0 || refuse(f, "%s has no %ss", reader_name(&s->reader), s->command->verb->name);
    fault cause = *f;
    return fail(f, cause.code, "%s; %s %s%s learned%s", cause.message, grouped((double)all->counts[0]).text,
                s->command->verb->name, all->counts[0] == 1 ? " was" : "s were",
                s->stopped_at_bad_row ? ", and --skip-bad would go on past it" : "");
}

bool verb_label(command *c, fault *f) {
    feedback all = {.examples = json_array()};
    SCOPED(stream_close) stream s = {.take = take_row, .send = send_labels, .context = &all};
    c->input.columns.is_feedback = true;
    bool ok =
        stream_open(&s, c, false, true, f) && labels_from_stats(&s.labels, s.stats, f) && send_file(&s, f);
    if (ok)
        (c->json ? print_as_json : summarise)(&s);
    json_decref(all.examples);
    return ok;
}

bool verb_reward(command *c, fault *f) {
    c->input.columns.has_rewards = true;
    return verb_label(c, f);
}
