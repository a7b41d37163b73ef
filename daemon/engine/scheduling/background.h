/* The jobs that the loop starts by itself: for alarms, checkpoints, commits and expiry. */
#pragma once

#include "daemon/engine/catalog/catalog.h"
#include "daemon/engine/scheduling/scheduler.h"

#include <stddef.h>
#include <stdint.h>

/* Durations, in buckets that double. */
enum { HISTOGRAM_BOUNDS = 20, HISTOGRAM_FIRST_NS = 10000 };

typedef struct {
    uint64_t counts[HISTOGRAM_BOUNDS + 1];
    uint64_t sum_ns;
} histogram;

static inline void histogram_add(histogram *h, uint64_t ns) {
    size_t bucket = 0;
    while (bucket < HISTOGRAM_BOUNDS && ns > (uint64_t)HISTOGRAM_FIRST_NS << bucket)
        bucket++;
    h->counts[bucket]++;
    h->sum_ns += ns;
}

/* All of it is the loop's. */
typedef struct {
    scheduler *scheduler;
    void (*changed)(void *context, const entry *e);
    void *context;
} alarm_checks;

/* Call this after each job that has to do with the entry. */
void alarm_checks_note(alarm_checks *all, entry *e);

/* When the loop has a model's log replaced by a checkpoint. checkpoints.c says how. All of this is for the
 * loop. */
typedef struct {
    scheduler *scheduler;
    TAILQ_HEAD(, entry) with_log; /* the oldest log first */
    uint64_t replay_ns;           /* of them all */
    bool is_under_way;            /* a checkpoint's job */
    int64_t retry_ms;             /* after one has failed */
    bool wants_all;
} checkpoints;

void checkpoints_init(checkpoints *all, scheduler *s);
/* Call this whenever an entry has a new summary. */
void checkpoints_note(checkpoints *all, entry *e);
/* For a start, before any job runs. Makes the logs due at once, and overdue if their replay was too slow. */
void checkpoints_hurry(checkpoints *all);
/* From now on every log is ended as soon as it has begun. */
void checkpoints_want_all(checkpoints *all);
/* Starts what is due, and returns when to be called again, or INT64_MAX. */
int64_t checkpoints_turn(checkpoints *all, int64_t now_ms);
/* Whether all that checkpoints_want_all() asked for has gone to the journal, or has failed. */
bool checkpoints_are_settled(const checkpoints *all);

/* When models are recorded and commits begin. commits.c says how. All of this is for the loop. */
typedef struct {
    scheduler *scheduler;
    TAILQ_HEAD(, entry) unrecorded;
    int64_t wanted_ms; /* when they should be recorded, or INT64_MAX */
    int64_t start_ms;  /* when a commit that waits for workers to record starts without them, or INT64_MAX */
    int64_t began_ms;  /* the last commit */
    size_t intake_bytes; /* of messages since then */
    bool streamed;       /* many bytes arrived during the last commit */
    uint64_t seen_commit;
    histogram durations;
} commits;

void commits_init(commits *all, scheduler *s);
/* For a new journal and catalog. Only the durations stay. */
void commits_restart(commits *all);
/* Call this for each job that has run, once its entry has its summary. `bytes_behind` is how much its sender
 * has waiting after it. */
void commits_note(commits *all, const job *j, size_t bytes_behind);
/* Call this when an entry has a new summary, after any `finish` of the job that brought it. */
void commits_note_summary(commits *all, entry *e);
/* Commits all changes as soon as possible. */
void commits_hurry(commits *all);
/* Whether any wait for a commit may have ended since the last call. */
bool commits_poll(commits *all);
/* Starts what is due, and returns when to be called again, or INT64_MAX. */
int64_t commits_turn(commits *all, int64_t now_ms);
bool commits_are_settled(const commits *all);

typedef struct {
    scheduler *scheduler;
    const catalog *catalog;
    buffer heap; /* of entry * */
    int64_t next_look_ms;
    int64_t last_wall_ms;
    int64_t next_producer_look_ms;
} expiry;

void expiry_init(expiry *all, scheduler *s, const catalog *models);
void expiry_fini(expiry *all);
/* Call this when an entry has a new summary. */
void expiry_note(expiry *all, entry *e);
/* Starts what is due, and returns when to be called again. */
int64_t expiry_turn(expiry *all, int64_t now_ms);
