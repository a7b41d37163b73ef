/* When the loop has a model's log replaced by a checkpoint. checkpoints.c says how. All of this is for the
 * loop. */
#pragma once

#include "daemon/engine/scheduling/scheduler.h"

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
