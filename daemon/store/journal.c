#include "daemon/store/journal.h"

#include "daemon/base/log.h"

enum {
    /* Changes that no reply waits for are committed this soon. */
    LAZY_COMMIT_MS = 200,
    /* Cutting this many changed doubles takes about a millisecond. */
    LONGEST_BACKLOG = 1 << 17,
    STREAM_LEAST_BYTES = 256 << 10,
    STREAM_COMMIT_MS = 10,
    STREAM_COMMIT_BYTES = 12 << 20,
    FOLD_SLACK_BYTES = 32 << 10,
    ROW_OVERHEAD_BYTES = 64,
};

static void on_timer(uv_timer_t *timer) {
    journal *j = timer->data;
    j->wanted = true;
}

static void commit_soon(journal *j) {
    if (!uv_is_active((uv_handle_t *)&j->timer))
        uv_timer_start(&j->timer, on_timer, LAZY_COMMIT_MS, 0);
}

void journal_init(journal *j, uv_loop_t *loop, bool durable) {
    j->durable = durable;
    TAILQ_INIT(&j->changed);
    uv_timer_init(loop, &j->timer);
    j->timer.data = j;
}

static void set_changed(journal *j, entry *e, bool changed) {
    if (e->journal.changed)
        TAILQ_REMOVE(&j->changed, e, journal.link);
    if (changed)
        TAILQ_INSERT_TAIL(&j->changed, e, journal.link);
    e->journal.changed = changed;
}

/* Numbers the cut's records, and moves the chain's start up to a sweep that has completed. */
static void extend_chain(entry_journal *log, const record_batch *taken) {
    if (taken->begins) {
        log->sweep_first = log->last + 1;
        log->sweep_bytes = 0;
    }
    span run = buffer_span(&taken->run);
    for (span record; span_take_sized(&run, &record); log->last++) {
        log->bytes += record.size + ROW_OVERHEAD_BYTES;
        log->sweep_bytes += record.size + ROW_OVERHEAD_BYTES;
    }
    if (taken->completes) {
        log->first = log->sweep_first;
        log->bytes = log->base_bytes = log->sweep_bytes;
    }
}

static bool queue_cut(journal *j, entry *e) {
    entry_journal *log = &e->journal;
    if (!log->log.sweeping && log->bytes > size_min(log->base_bytes, 2 * model_bytes(e->model)) +
                                               2 * model_bytes(e->model) + FOLD_SLACK_BYTES)
        change_log_start_sweep(&log->log);
    record_batch taken;
    if (!writer_reserve(&j->writer, 1) || !change_log_take(&log->log, NULL, &taken))
        return false;
    change *c = writer_add(&j->writer, CHANGE_APPEND, dict_key(e), span_of(""));
    c->number = log->last + 1;
    extend_chain(log, &taken);
    c->chain = (chain){.first = log->first, .last = log->last, .examples = e->model->estimator.examples};
    c->run = taken.run;
    c->collect = taken.completes;
    j->writer.queued_bytes += taken.run.size;
    set_changed(j, e, log->log.sweeping);
    return true;
}

void journal_follow(journal *j, entry *e, bool stored) {
    if (!j->durable)
        return;
    change_log_attach(&e->journal.log, e->model);
    if (!stored) {
        change_log_want_all(&e->journal.log);
        journal_note(j, e);
    }
}

void journal_note(journal *j, entry *e) {
    if (!j->durable)
        return;
    if (!e->journal.changed) {
        set_changed(j, e, true);
        commit_soon(j);
    }
    if (!e->journal.log.changes.everything && change_log_backlog(&e->journal.log) > LONGEST_BACKLOG)
        j->wanted |= queue_cut(j, e);
}

uint64_t journal_ticket(journal *j) {
    if (!j->durable)
        return 0;
    j->wanted = true;
    return j->writer.next_ticket;
}

static bool queue_cursors(journal *j) {
    buffer run = {0};
    cursors_write(&j->cursors, &run);
    if (run.failed || !writer_reserve(&j->writer, 1)) {
        buffer_fini(&run);
        return false;
    }
    change *c = writer_add(&j->writer, CHANGE_APPEND, span_of(ALL_MODELS), span_of(""));
    c->number = c->chain.first = c->chain.last = ++j->cursors_record;
    c->run = run;
    c->collect = true;
    j->cursors.changed = false;
    return true;
}

/* An entry that is still sweeping goes to the back of the list, so each is cut once. */
static bool queue_all_cuts(journal *j) {
    const entry *last = TAILQ_LAST(&j->changed, entry_list);
    for (entry *e = NULL; e != last;) {
        e = TAILQ_FIRST(&j->changed);
        if (!queue_cut(j, e))
            return false;
    }
    return true;
}

/* A producer that streams has many messages in flight, and gains nothing from a commit for each. */
static bool may_wait(journal *j) {
    uint64_t spent_ms = uv_now(j->timer.loop) - j->begun_ms;
    bool waits = j->streamed && spent_ms < STREAM_COMMIT_MS && j->intake_bytes < STREAM_COMMIT_BYTES;
    if (waits)
        uv_timer_start(&j->timer, on_timer, STREAM_COMMIT_MS - spent_ms, 0);
    return waits;
}

bool journal_turn(journal *j) {
    if (j->writer.busy)
        j->streamed = j->intake_bytes >= STREAM_LEAST_BYTES;
    if (!j->wanted || j->writer.busy || j->writer.failed || may_wait(j))
        return false;
    j->wanted = false;
    uv_timer_stop(&j->timer);
    if (!queue_all_cuts(j) || (j->durable && j->cursors.changed && !queue_cursors(j))) {
        log_line(LOG_CAUTION, "out of memory for a commit; trying again");
        commit_soon(j);
        return false;
    }
    writer_start(&j->writer);
    j->wanted = !TAILQ_EMPTY(&j->changed);
    j->intake_bytes = 0;
    j->begun_ms = uv_now(j->timer.loop);
    j->streamed = false;
    return false;
}

bool journal_is_settled(const journal *j) {
    return !j->writer.busy && !j->wanted && j->writer.queued.size == 0 && TAILQ_EMPTY(&j->changed);
}

static change *queue_change(journal *j, change_kind kind, const entry *e, span tag, fault *f) {
    if (!writer_reserve(&j->writer, 1)) {
        (void)fail_memory(f);
        return NULL;
    }
    j->wanted = true;
    return writer_add(&j->writer, kind, dict_key(e), tag);
}

void journal_release(journal *j, entry *e) {
    set_changed(j, e, false);
    change_log_detach(&e->journal.log);
    dict_fini(&e->journal.points);
    e->journal = (entry_journal){0};
}

bool journal_drop(journal *j, entry *e, fault *f) {
    if (queue_change(j, CHANGE_DROP, e, span_of(""), f) == NULL)
        return false;
    journal_release(j, e);
    return true;
}

/* Makes the queued chain equal to the model. */
static bool catch_up(journal *j, entry *e) {
    if (!j->durable) {
        change_log_attach(&e->journal.log, e->model);
        change_log_want_all(&e->journal.log);
    }
    bool ok = (j->durable && !e->journal.changed) || queue_cut(j, e);
    if (!j->durable) {
        set_changed(j, e, false);
        change_log_detach(&e->journal.log);
    }
    return ok;
}

bool journal_save(journal *j, entry *e, span tag, int64_t now_s, fault *f) {
    entry_journal *log = &e->journal;
    point *p =
        catch_up(j, e) && writer_reserve(&j->writer, 1) ? dict_ensure(&log->points, tag, sizeof *p) : NULL;
    if (p == NULL)
        return fail_memory(f);
    change *c = queue_change(j, CHANGE_SAVE, e, tag, f);
    c->collect = p->last != 0;
    *p = (point){log->first, log->last, now_s, e->model->estimator.examples};
    c->chain = (chain){.first = p->first, .last = p->last, .time_s = now_s, .examples = p->examples};
    return true;
}

bool journal_unsave(journal *j, entry *e, point *p, fault *f) {
    change *c = queue_change(j, CHANGE_UNSAVE, e, dict_key(p), f);
    if (c == NULL)
        return false;
    c->collect = true;
    dict_remove(&e->journal.points, p);
    return true;
}

void journal_save_by_age(journal *j, entry *e, int64_t now_s) {
    if (!j->durable || e->journal.point_period == now_s / POINT_PERIOD_S)
        return;
    e->journal.point_period = now_s / POINT_PERIOD_S;
    fault ignored; /* without the memory for a point, learning goes on */
    bool ok = e->model->estimator.examples > 0 &&
              journal_save(j, e, span_of(points_automatic_tag(now_s).text), now_s, &ignored);
    for (point *spare; ok && (spare = points_find_spare(&e->journal.points)) != NULL;)
        ok = journal_unsave(j, e, spare, &ignored);
}

bool journal_read(journal *j, entry *e, const point *p, reading *into, fault *f) {
    change *c = queue_change(j, CHANGE_READ, e, dict_key(p), f);
    if (c == NULL)
        return false;
    c->chain = (chain){.first = p->first, .last = p->last};
    c->reading = into;
    return true;
}
