/* A model ends its own log with a checkpoint once the log is large. But a start after a crash replays the
 * logs of all models, one after another, and a model that falls idle would keep its rows on disk for ever. So
 * the loop asks for a checkpoint of the oldest log whenever the logs together would take too long to replay,
 * when that log is too old, and when the daemon is stopping. It asks for one at a time, since each is a copy
 * in memory until it is written. */
#include "daemon/engine/scheduling/background.h"

#include "daemon/base/log.h"
#include "daemon/engine/durability/durability.h"
#include "proto/base/clock.h"

#define MOST_REPLAY_NS 4000000000U

enum { OLDEST_LOG_MS = 600000, RETRY_MS = 1000 };

void checkpoints_init(checkpoints *all, scheduler *s) {
    *all = (checkpoints){.scheduler = s};
    TAILQ_INIT(&all->with_log);
}

/* A model can end one log and begin the next between two summaries. */
void checkpoints_note(checkpoints *all, entry *e) {
    uint64_t replay_ns = e->summary.has_log ? e->summary.replay_ns : 0;
    bool has_same_log = e->summary.has_log && e->summary.last_checkpoint == e->checkpoint_before_log;
    if (e->is_listed_with_log && !has_same_log) {
        TAILQ_REMOVE(&all->with_log, e, log_link);
        e->is_listed_with_log = false;
    }
    if (e->summary.has_log && !e->is_listed_with_log) {
        TAILQ_INSERT_TAIL(&all->with_log, e, log_link);
        e->is_listed_with_log = true;
        e->log_began_ms = clock_ms();
        e->checkpoint_before_log = e->summary.last_checkpoint;
    }
    all->replay_ns += replay_ns - e->counted_replay_ns;
    e->counted_replay_ns = replay_ns;
}

void checkpoints_hurry(checkpoints *all) {
    entry *e = NULL;
    TAILQ_FOREACH (e, &all->with_log, log_link) {
        e->log_began_ms -= OLDEST_LOG_MS;
        if (all->replay_ns > MOST_REPLAY_NS)
            e->is_overdue = true;
    }
}

void checkpoints_want_all(checkpoints *all) {
    all->wants_all = true;
    all->retry_ms = 0;
}

static void note_failure(checkpoints *all) {
    log_line(LOG_CAUTION, "out of memory for a checkpoint; the log stays");
    all->retry_ms = all->wants_all ? INT64_MAX : clock_ms() + RETRY_MS;
}

static void after_checkpoint(job *j) {
    checkpoints *all = j->context;
    all->is_under_way = false;
    if (!j->ok)
        note_failure(all);
}

static int64_t next_due_ms(const checkpoints *all) {
    const entry *oldest = TAILQ_FIRST(&all->with_log);
    if (oldest == NULL || all->is_under_way || all->scheduler->shared->journal.background_count > 0)
        return INT64_MAX;
    bool is_urgent = all->wants_all || all->replay_ns > MOST_REPLAY_NS;
    int64_t due_ms = is_urgent ? 0 : oldest->log_began_ms + OLDEST_LOG_MS;
    return due_ms > all->retry_ms ? due_ms : all->retry_ms;
}

int64_t checkpoints_turn(checkpoints *all, int64_t now_ms) {
    if (next_due_ms(all) > now_ms)
        return next_due_ms(all);
    entry *oldest = TAILQ_FIRST(&all->with_log);
    all->is_under_way =
        scheduler_run_first(all->scheduler, oldest, recording_checkpoint, after_checkpoint, all) != NULL;
    if (!all->is_under_way)
        note_failure(all);
    return next_due_ms(all);
}

bool checkpoints_are_settled(const checkpoints *all) {
    return !all->wants_all || TAILQ_EMPTY(&all->with_log) || all->retry_ms == INT64_MAX;
}
