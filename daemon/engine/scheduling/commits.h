/* When models are recorded and commits begin. commits.c says how. All of this is for the loop. */
#pragma once

#include "daemon/engine/scheduling/histogram.h"
#include "daemon/engine/scheduling/scheduler.h"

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
