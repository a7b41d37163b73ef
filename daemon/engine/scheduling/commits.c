/* A model's changes stay in the model until a commit can begin, so that all that came meanwhile is written
 * once. Then each model that has changed gets a job that records them. For most, the loop runs it at once.
 * For a model that a worker has, it runs after the message at hand. The commit waits a little for those,
 * unless another model is ready, and those that come later go into the next one. So a long job delays no
 * other model's commit. */
#include "daemon/engine/scheduling/background.h"

#include "daemon/base/log.h"
#include "daemon/engine/durability/durability.h"
#include "proto/base/clock.h"

enum {
    /* Changes that no reply waits for are committed this soon. */
    LAZY_COMMIT_MS = 200,
    RECORDING_PATIENCE_MS = 10,
    /* A producer that streams has many messages in flight, and gains nothing from a commit for each. */
    STREAM_LEAST_BYTES = 256 << 10,
    STREAM_COMMIT_MS = 10,
    STREAM_COMMIT_BYTES = 12 << 20,
    /* One that has sent more than its model has yet learned loses nothing by waiting this long. */
    BACKLOG_COMMIT_MS = 100,
};

static journal *journal_of(const commits *all) {
    return &all->scheduler->shared->journal;
}

void commits_init(commits *all, scheduler *s) {
    *all = (commits){.scheduler = s, .wanted_ms = INT64_MAX, .start_ms = INT64_MAX};
    TAILQ_INIT(&all->unrecorded);
}

void commits_restart(commits *all) {
    histogram durations = all->durations;
    commits_init(all, all->scheduler);
    all->durations = durations;
}

void commits_hurry(commits *all) {
    all->wanted_ms = 0;
}

static void want_by(commits *all, int64_t time_ms) {
    if (time_ms < all->wanted_ms)
        all->wanted_ms = time_ms;
}

static void want_soon(commits *all) {
    if (all->wanted_ms == INT64_MAX)
        all->wanted_ms = clock_ms() + LAZY_COMMIT_MS;
}

static void after_recording(job *j) {
    commits *all = j->context;
    j->entry->is_recording = false;
    if (!j->ok)
        log_line(LOG_CAUTION, "out of memory for a commit; trying again");
    else if (j->summary.sweeping)
        commits_hurry(all);
    if (all->start_ms != INT64_MAX)
        all->start_ms = 0;
}

/* Starts a job that records the entry, and returns whether that has already finished. */
static bool record(commits *all, entry *e) {
    if (e->is_recording || !journal_takes_records(journal_of(all)))
        return false;
    const job *j = scheduler_run_first(all->scheduler, e, recording_catch_up, after_recording, all);
    e->is_recording = j != NULL;
    if (j == NULL)
        want_soon(all);
    return j != NULL && !j->went_to_workers;
}

void commits_note(commits *all, const job *j, size_t bytes_behind) {
    all->intake_bytes += j->message.size;
    if (j->awaits_commit) {
        bool can_wait = bytes_behind > size_max(all->intake_bytes, STREAM_LEAST_BYTES);
        want_by(all, can_wait ? all->began_ms + BACKLOG_COMMIT_MS : 0);
    }
}

void commits_note_summary(commits *all, entry *e) {
    bool unrecorded = e->summary.unrecorded || e->summary.sweeping;
    if (unrecorded && !e->is_listed_unrecorded)
        TAILQ_INSERT_TAIL(&all->unrecorded, e, unrecorded_link);
    if (!unrecorded && e->is_listed_unrecorded)
        TAILQ_REMOVE(&all->unrecorded, e, unrecorded_link);
    e->is_listed_unrecorded = unrecorded;
    if (unrecorded)
        want_soon(all);
    if (e->summary.backlogged)
        record(all, e);
}

bool commits_poll(commits *all) {
    journal *j = journal_of(all);
    bool has_late_waits = j->has_late_waits && atomic_exchange(&j->has_late_waits, false);
    if (j->done_commit == all->seen_commit)
        return has_late_waits;
    all->seen_commit++;
    all->streamed = all->intake_bytes >= STREAM_LEAST_BYTES;
    histogram_add(&all->durations, j->write_ns);
    return true;
}

/* Sets when the commit starts. */
static void record_all(commits *all, int64_t now_ms) {
    bool any_done = TAILQ_EMPTY(&all->unrecorded) || !journal_takes_records(journal_of(all));
    all->wanted_ms = INT64_MAX;
    entry *e = NULL;
    TAILQ_FOREACH (e, &all->unrecorded, unrecorded_link)
        any_done |= record(all, e);
    if (any_done)
        all->start_ms = 0;
    else if (all->start_ms == INT64_MAX)
        all->start_ms = now_ms + RECORDING_PATIENCE_MS;
}

static int64_t next_recording_ms(const commits *all) {
    bool has_gathered = journal_of(all)->gathered_bytes > 0 && all->start_ms == INT64_MAX;
    int64_t due_ms = has_gathered ? 0 : all->wanted_ms;
    int64_t rested_ms = all->began_ms + STREAM_COMMIT_MS;
    if (all->streamed && all->intake_bytes < STREAM_COMMIT_BYTES && due_ms < rested_ms)
        return rested_ms;
    return due_ms;
}

int64_t commits_turn(commits *all, int64_t now_ms) {
    journal *j = journal_of(all);
    if (j->failed || j->started_commit != all->seen_commit)
        return INT64_MAX;
    if (all->start_ms > now_ms && next_recording_ms(all) <= now_ms)
        record_all(all, now_ms);
    if (all->start_ms <= now_ms) {
        all->start_ms = INT64_MAX;
        if (j->gathered_bytes > 0) {
            journal_commit(j);
            all->began_ms = now_ms;
            all->intake_bytes = 0;
            return INT64_MAX;
        }
    }
    int64_t recording_ms = next_recording_ms(all);
    return recording_ms < all->start_ms ? recording_ms : all->start_ms;
}

bool commits_are_settled(const commits *all) {
    const journal *j = journal_of(all);
    if (!TAILQ_EMPTY(&all->unrecorded) || j->gathered_bytes > 0)
        return false;
    return j->started_commit == all->seen_commit && j->background_count == 0;
}
