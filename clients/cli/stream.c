#include "clients/cli/stream.h"

#include "clients/cli/choosing.h"
#include "clients/cli/outlet.h"
#include "clients/cli/show.h"
#include "proto/base/clock.h"

#include <signal.h>

enum { BATCH_WAIT_MS = 5, TOLD_BAD_ROWS = 5, SCORES_A_BATCH = 1 << 18, EXPLAINED_A_BATCH = 256 };

static volatile sig_atomic_t
    interrupted; // NOLINT(*-avoid-non-const-global-variables): a handler has no other way

static void on_signal(int number) {
    (void)number;
    interrupted = 1;
}

void stream_catch_signals(void) {
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

bool stream_check_signals(fault *f) {
    return !interrupted || fail(f, FAULT_SYSTEM, "interrupted");
}

/* Whether the model has a weight for that name as a number. */
static bool knows_as_number(command *c, const column *col) {
    json_t *reply =
        ask(c, "predict", json_pack("{s{si}sb}", "x", dict_key(col).data, 1, "explain", true), &(fault){0});
    bool knows = number_at(json_array_get(json_array_get(json_object_get(reply, "explanations"), 0), 0),
                           "weight") != 0;
    json_decref(reply);
    return knows;
}

/* A code such as 02134 was a number to producers who read the same file with pandas. And dates are the
 * daemon's work, so a flag alone cannot make them. */
static bool settle_columns_without_roles(stream *s, fault *f) {
    columns *all = &s->reader.columns;
    DICT_EACH (column, col, &all->by_name) {
        if (col->role == ROLE_DATE && col->is_chosen && !col->is_told && !all->options.learning)
            return refuse(f,
                          "--date %s: the model has no such role for that column; percept learn gives it one",
                          QUOTE(dict_key(col)));
        bool is_guessed_code =
            col->role == ROLE_CATEGORY && !col->is_chosen && !col->is_told && col->seen.has_leading_zero;
        if (all->takes_cells_as_spelt && is_guessed_code && knows_as_number(s->command, col))
            column_set_role(col, ROLE_NUMBER);
    }
    return true;
}

/* Two verbs have a twin for a model that chooses. */
static bool check_verb(const command *c, const json_t *stats, fault *f) {
    static const char *const twins[][2] = {{"predict", "choose"}, {"label", "reward"}};
    for (size_t i = 0; i < COUNT_OF(twins); i++)
        if (strcmp(c->verb->name, twins[i][!chooses(stats)]) == 0)
            return refuse(f, "the task of the model %s is %s; use percept %s%s", command_model(c),
                          task_of(stats), twins[i][chooses(stats)],
                          chooses(stats) ? "" : ", or create a model with --task choose");
    return true;
}

bool stream_open(stream *s, command *c, bool learning, bool needs_labels, fault *f) {
    s->command = c;
    if ((s->batch = percept_batch_create()) == NULL)
        return fail_memory(f);
    if (!outlet_open(c, f))
        return false;
    if (outlet_has_daemon(c) && (s->stats = ask(c, "stats", NULL, f)) == NULL &&
        !(learning && f->code == FAULT_UNKNOWN_MODEL))
        return false;
    if (c->nats != NULL && json_object_get(s->stats, "stream") == NULL) {
        json_decref(s->stats); /* it is that node's own */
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
        return choosing_open(s, learning, f);
    }
    /* Rows that wait for labels will be learned, so the first such file gives a model its columns. */
    bool has_columns = has_learned && json_object_get(json_object_get(s->stats, "notes"), "columns") != NULL;
    bool will_wait = !needs_labels && c->input.columns.key != NULL;
    c->input.columns.learning = learning || (will_wait && !has_columns);
    c->input.columns.needs_label = needs_labels;
    c->input.columns.has_targets = predicts_numbers(with_task) || chooses(with_task);
    s->opened = true;
    /* A shadow has the notes of the model that it shadows, and so reads a file as that one does. */
    bool follows_notes = has_learned || json_object_get(s->stats, "shadows") != NULL;
    model_reading model = {follows_notes ? json_object_get(s->stats, "notes") : NULL,
                           json_object_get(s->stats, "roles"), json_object_get(s->stats, "absent"),
                           has_learned};
    return reader_open(&s->reader, &c->input, model, f) && settle_columns_without_roles(s, f);
}

void stream_close(stream *s) {
    labels_fini(&s->labels);
    if (s->opened)
        reader_close(&s->reader);
    json_decref(s->stats);
    json_decref(s->new_roles);
    percept_batch_destroy(s->batch);
    by_column_fini(&s->cells);
}

bool stream_send(stream *s, bool idle, fault *f) {
    bool ok = true;
    if (s->cells.rows > 0 && !by_column_lend(&s->cells, s->reader.table, s->batch))
        ok = fail_memory(f);
    if (ok && percept_batch_count(s->batch) + s->rows_beside_batch > 0)
        ok = s->send(s, idle, f);
    percept_batch_clear(s->batch);
    by_column_clear(&s->cells);
    s->rows_beside_batch = s->batch_work = 0;
    return ok;
}

bool stream_add(stream *s, const example *e, const known_label *y, fault *f) {
    if (stream_has_decisions(s))
        return choosing_add_line(s, true, f);
    if (example_bytes(e) > s->command->batch_bytes && !stream_send(s, false, f))
        return false; /* a large row goes alone */
    if (s->reader.options.columns.by_column && !by_column_add(&s->cells, s->reader.table, e))
        return fail_memory(f);
    example_put(e, s->batch);
    if (stream_has_targets(s))
        percept_set_target(s->batch, e->target);
    else if (y != NULL && y->label.is_number)
        percept_set_label(s->batch, y->label.number);
    else if (y != NULL)
        percept_set_label_text(s->batch, y->label.text.data);
    percept_end_example(s->batch);
    bool full = percept_batch_bytes(s->batch) + s->cells.bytes >= s->command->batch_bytes ||
                percept_batch_count(s->batch) * labels_count(&s->labels) >= SCORES_A_BATCH ||
                (s->command->explain && percept_batch_count(s->batch) >= EXPLAINED_A_BATCH);
    return !full || stream_send(s, false, f);
}

static read_status next_row(stream *s, const known_label **y, fault *f) {
    reader *r = &s->reader;
    read_status status = reader_next(r, f);
    for (; status == READ_OK && (float)r->example.weight == 0 && r->options.columns.needs_label;
         status = reader_next(r, f))
        reader_remark(r, REMARK_WEIGHTLESS,
                      "rows of weight or importance 0, such as this one, are passed over");
    tell_remarks(r);
    if (status != READ_OK || !r->options.columns.needs_label)
        return status;
    if (stream_has_targets(s) && r->example.label.text.size == 0) {
        fault_set(f, FAULT_BAD_REQUEST, "the row has no %s",
                  r->options.columns.has_rewards ? "reward" : "target");
        return read_as(READ_BAD, reader_blame(r, f));
    }
    if (stream_has_targets(s))
        return READ_OK;
    *y = labels_resolve(&s->labels, &r->example.label, f);
    return read_as(READ_BAD, *y != NULL || reader_blame(r, f));
}

static bool skip_row(stream *s, fault *f) {
    if (!s->repeating && ++s->skipped <= TOLD_BAD_ROWS)
        say("skipped %s%s", f->message,
            s->skipped == TOLD_BAD_ROWS ? " (further bad rows are only counted)" : "");
    if (s->skip == NULL)
        return true;
    bool ok = stream_send(s, false, f);
    if (ok)
        s->skip(s);
    return ok;
}

/* Sends what came before a failure, whose fault stands unless that fails too. */
static bool stop(stream *s, fault *f) {
    fault sending;
    if (!stream_send(s, true, &sending))
        *f = sending;
    return false;
}

bool stream_run(stream *s, fault *f) {
    lines *input = &s->reader.lines;
    reader_rewind(&s->reader, EXTENT_FINAL);
    for (bool ok = true; ok;) {
        const known_label *y = NULL;
        read_status status = stream_check_signals(f) ? next_row(s, &y, f) : READ_FAILED;
        if (status == READ_OK) {
            s->rows++;
            ok = s->take(s, &s->reader.example, y, f);
            if (input->deadline_ms == NO_DEADLINE)
                input->deadline_ms = clock_ms() + BATCH_WAIT_MS;
        } else if (status == READ_IDLE) {
            ok = stream_send(s, true, f);
            input->deadline_ms = NO_DEADLINE;
        } else if (status == READ_END) {
            return stream_send(s, true, f);
        } else {
            s->stopped_at_bad_row = status == READ_BAD && !s->command->skip_bad;
            ok = status == READ_BAD && s->command->skip_bad ? skip_row(s, f) : stop(s, f);
        }
    }
    return false;
}
