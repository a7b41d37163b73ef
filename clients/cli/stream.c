#include "clients/cli/stream.h"

#include "clients/cli/output/notices.h"
#include "clients/cli/output/show.h"
#include "proto/base/clock.h"

#include <signal.h>

enum { BATCH_WAIT_MS = 5, BAD_ROWS_SHOWN = 5, SCORES_A_BATCH = 1 << 18, EXPLAINED_A_BATCH = 256 };

/* The crosses of a batch stay well within those of a message. */
enum { WORK_A_BATCH = MAX_FEATURES / 4 };

static volatile sig_atomic_t
    interrupted; // NOLINT(*-avoid-non-const-global-variables): a handler has no other way

static void on_signal(int) {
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

bool stream_add_decision(stream *s, bool with_outcome, fault *f) {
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

bool stream_add(stream *s, const example *e, const known_label *y, fault *f) {
    if (stream_has_decisions(s))
        return stream_add_decision(s, true, f);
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
    print_remarks(r);
    if (status != READ_OK || !r->options.columns.needs_label)
        return status;
    if (stream_has_targets(s) && r->example.label.text.size == 0) {
        fault_set(f, FAULT_BAD_REQUEST, "the row has no %s",
                  r->options.columns.has_rewards ? "reward" : "target");
        return read_as(READ_BAD, reader_blame(r, f));
    }
    if (stream_has_targets(s))
        return READ_OK;
    return read_as(READ_BAD, labels_resolve(&s->labels, &r->example.label, y, f) || reader_blame(r, f));
}

static bool skip_row(stream *s, fault *f) {
    if (!s->repeating && ++s->skipped <= BAD_ROWS_SHOWN)
        say("skipped %s%s", f->message,
            s->skipped == BAD_ROWS_SHOWN ? " (further bad rows are only counted)" : "");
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
