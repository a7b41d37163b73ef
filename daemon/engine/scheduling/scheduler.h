/* Decides on which thread each job runs. scheduler.c says how. All of this is for the loop. */
#pragma once

#include "daemon/engine/catalog/call.h"

typedef struct {
    shared_state *shared;
    const follower *follower; /* may be NULL */
    void (*wake)(void *context);
    void *context;

    workers workers;
    scratch scratch; /* the loop's */
    uint64_t jobs_queued;
    size_t at_workers;
    job_list finished;
} scheduler;

/* The first four fields must be set. Call scheduler_stop() even if it fails. */
bool scheduler_start(scheduler *s, size_t threads, fault *f);
/* No job may be left. */
void scheduler_stop(scheduler *s);

/* Puts a job in its entry's queue, or runs it at once. Either way it comes back from
 * scheduler_take_finished(). With `as_read`, it need not wait for the jobs before it. */
void scheduler_run(scheduler *s, job *j, bool as_read);
/* Makes a job that no client asked for, for scheduler_run(). It holds a reference to the entry. `finish` may
 * be NULL. NULL without memory. */
job *scheduler_internal_job(entry *e, bool (*run)(call *), void (*finish)(job *), void *context);
/* The same, and runs it before the entry's other jobs that wait. */
job *scheduler_run_first(scheduler *s, entry *e, bool (*run)(call *), void (*finish)(job *), void *context);
/* For a job that needs no more running. */
void scheduler_finish(scheduler *s, job *j);
job *scheduler_take_finished(scheduler *s);

/* A call on the loop, with no limit to its work, that leaves the entry's model alone. */
call scheduler_call(scheduler *s, job *j);
/* Runs a job here and now, however long it takes. No worker may have its entry. */
void scheduler_run_here(scheduler *s, job *j);

static inline bool scheduler_is_idle(const scheduler *s) {
    return s->at_workers == 0 && TAILQ_EMPTY(&s->finished);
}
