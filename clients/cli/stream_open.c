/* Opening a stream: the model's task, roles and notes decide how its file is read. */
#include "clients/cli/command.h"
#include "clients/cli/output/show.h"
#include "clients/cli/stream.h"

/* Whether the model has a weight for that name as a number. The value tells it from the gaps of others. */
static bool knows_as_number(command *c, const file_column *col) {
    const double probe = 0.5;
    json_auto_t *reply = call_daemon(
        c, "predict", json_pack("{s{sf}si}", "x", dict_key(col).data, probe, "explain", 1000), &(fault){0});
    const json_t *reasons = json_array_get(json_object_get(reply, "explanations"), 0);
    for (size_t i = 0; i < json_array_size(reasons); i++)
        if (number_at(json_array_get(reasons, i), "value") == probe)
            return true;
    return false;
}

/* For columns that the model has no role for. A code such as 02134 stays a number if the model has learned it
 * as one, as from pandas. And --date needs the role, since the daemon makes a date's features. */
static bool settle_columns_without_roles(stream *s, fault *f) {
    columns *all = &s->reader.columns;
    DICT_EACH (file_column, col, &all->by_name) {
        if (col->role == ROLE_DATE && col->is_chosen && !col->model_has_role && !all->options.learning)
            return refuse(f,
                          "--date %s: the model has no such role for that column; percept learn gives it one",
                          QUOTE(dict_key(col)));
        bool is_guessed_code = col->role == ROLE_CATEGORY && !col->is_chosen && !col->model_has_role &&
                               col->seen.has_leading_zero;
        if (all->keeps_strings_exact && is_guessed_code && knows_as_number(s->command, col))
            column_set_role(col, ROLE_NUMBER);
    }
    return true;
}

/* Two verbs have counterparts for a model that chooses. */
static bool check_verb(const command *c, const json_t *stats, fault *f) {
    static const char *const pairs[][2] = {{"predict", "choose"}, {"label", "reward"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (strcmp(c->verb->name, pairs[i][!chooses(stats)]) == 0)
            return refuse(f, "the task of the model %s is %s; use percept %s%s", command_model(c),
                          task_of(stats), pairs[i][chooses(stats)],
                          chooses(stats) ? "" : ", or create a model with --task choose");
    return true;
}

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

/* For a model that chooses. The flags for columns become `new_roles`. */
static bool open_decisions(stream *s, bool learning, fault *f) {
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
    json_auto_t *roles = json_object();
    json_object_update(roles, json_object_get(s->stats, "roles"));
    json_object_update(roles, s->new_roles);
    return reader_open_decisions(&s->reader, &c->input, roles, f);
}

bool stream_open(stream *s, command *c, bool learning, bool needs_labels, fault *f) {
    s->command = c;
    if ((s->batch = percept_batch_create()) == NULL)
        return fail_memory(f);
    if (!sink_open(c, f))
        return false;
    if (sink_has_daemon(c) && (s->stats = call_daemon(c, "stats", NULL, f)) == NULL &&
        !(learning && f->code == FAULT_UNKNOWN_MODEL))
        return false;
    if (c->nats != NULL && json_object_get(s->stats, "stream") == NULL) {
        json_decref(s->stats); /* that model is local to the node, and not the stream's */
        s->stats = NULL;
    }
    bool has_learned = number_at(s->stats, "examples") > 0;
    const json_t *with_task = json_object_get(c->settings, "task") ? c->settings : s->stats;
    if (!check_verb(c, with_task, f))
        return false;
    if (!learning && !has_learned && !c->input.columns.is_feedback && c->input.holds != HOLDS_OFFERS)
        say("warning: the model %s has learned nothing yet", command_model(c));
    if (chooses(with_task) && !c->input.columns.is_feedback) {
        c->input.holds = needs_labels ? HOLDS_DECISIONS : HOLDS_OFFERS;
        return open_decisions(s, learning, f);
    }
    /* Rows that wait for labels will be learned, so the first such file gives a model its columns. */
    bool has_columns = has_learned && json_object_get(json_object_get(s->stats, "notes"), "columns") != NULL;
    bool will_wait = !needs_labels && c->input.columns.key != NULL;
    c->input.columns.learning = learning || (will_wait && !has_columns);
    c->input.columns.needs_label = needs_labels;
    c->input.columns.has_targets = predicts_numbers(with_task) || chooses(with_task);
    /* A shadow has the notes of the model that it shadows, and so reads a file as that one does. */
    bool follows_notes = has_learned || json_object_get(s->stats, "shadows") != NULL;
    model_columns model = {follows_notes ? json_object_get(s->stats, "notes") : NULL,
                           json_object_get(s->stats, "roles"), json_object_get(s->stats, "absent"),
                           has_learned};
    return reader_open(&s->reader, &c->input, model, f) && settle_columns_without_roles(s, f);
}

void stream_close(stream *s) {
    labels_fini(&s->labels);
    reader_close(&s->reader);
    json_decref(s->stats);
    json_decref(s->new_roles);
    percept_batch_destroy(s->batch);
    by_column_fini(&s->cells);
}
