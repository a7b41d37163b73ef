/* A queue for each model, and the threads that work through the queues. workers.c says how. */
#pragma once

#include "daemon/engine/jobs/job.h"

typedef struct worker worker;

/* The pool's lock guards all of it. */
typedef struct queue {
    job_list in_order;
    job_list reads; /* these may go ahead of the jobs */
    atomic_bool has_reads;
    bool read_last;
    worker *worker;  /* the thread that is working through it, or NULL */
    bool is_ready;   /* it waits for a turn */
    bool exclusive;  /* that thread may be changing the model */
    bool loop_reads; /* the loop is reading the model */
    TAILQ_ENTRY(queue) link;
} queue;

/* A job, a read that is answered in the middle of it, and a read in the middle of that. */
enum { WORKER_DEPTHS = 3 };

typedef struct {
    /* Runs a job. `local` is the thread's own pointer for that depth, which starts as NULL. */
    void (*run)(void *context, worker *w, job *j, size_t depth, void **local);
    void (*free_local)(void *local);
    /* Called from any thread, when workers_collect() has something new. */
    void (*wake)(void *context);
    void *context;
} worker_hooks;

typedef struct {
    worker_hooks hooks;
    pthread_mutex_t lock;
    TAILQ_HEAD(, queue) ready;
    atomic_bool has_ready;
    size_t free_turns;
    size_t most_threads;
    size_t thread_count;
    SLIST_HEAD(, worker) threads;
    SLIST_HEAD(, worker) idle;
    job_list done;
    atomic_bool has_done;
    bool is_stopping;
} workers;

void queue_init(queue *q);

/* No more than `turns` threads work at once. Call workers_stop() even if it fails. */
bool workers_start(workers *all, size_t turns, worker_hooks hooks, fault *f);
/* The queues must be empty. */
void workers_stop(workers *all);

/* These four are for the loop. */
void workers_add(workers *all, queue *q, job *j, bool as_read);
/* Moves the jobs that are done to the end of `into`. Those of one queue come in the order of their ending. */
void workers_collect(workers *all, job_list *into);
/* Whether the model can be read now. If so, it stays unchanged until workers_end_read(). */
bool workers_begin_read(workers *all, queue *q);
void workers_end_read(workers *all, queue *q);

/* The rest are for a running job. This one answers waiting reads, and lets other queues have their turn. */
void worker_pause(worker *w);
/* The same, and sleeps for a moment without its turn. */
void worker_wait(worker *w);
/* While the job changes nothing that a prediction or `stats` reads, the loop may answer those by itself. */
void worker_allow_reads(worker *w, bool shared);
/* Reports that the running job has completed another job as well. */
void worker_report_done(worker *w, job *j);
