/* A piece of work for one model. It is a caller's request, or an internal job, such as
 * recording the model's changes. */
#pragma once

#include "daemon/engine/jobs/operation.h"
#include "daemon/engine/jobs/request.h"
#include "daemon/engine/jobs/stream.h"
#include "daemon/engine/jobs/summary.h"
#include "daemon/store/journal.h"

typedef struct entry entry;

typedef enum { FROM_DAEMON, FROM_REQUEST, FROM_PUSH, FROM_STREAM } job_source;

/* The summary, after a job, of another member of its model's shadow group. */
typedef struct {
    entry *entry;
    summary summary;
} member_summary;

typedef struct job {
    /* Runs on the thread that has the model. If the pace declines, it is run again on a worker. */
    bool (*run)(call *);
    /* Optional: runs on the loop afterwards. */
    void (*finish)(struct job *);
    void *context;
    entry *entry;
    span message;
    span input;         /* for `run`, from a handler that began on the loop */
    span shadowed_name; /* of the model to shadow, in a `create` */
    entry *shadowed;    /* the entry of that name, if the job's entry has joined its queue */
    bool is_joining_busy;
    stream_view stream;
    const grant *grant; /* the request's. An internal job has all rights. */
    job_source source;
    bool is_checked;       /* see route */
    bool only_reads;       /* so it may run in the middle of another job */
    bool goes_first;       /* it waits only for the running job */
    bool follows_read;     /* an earlier read from its sender may still be waiting */
    bool wants_names_hash; /* these two are for an export */
    bool wants_names;
    bool is_taken_over; /* a handler that began on the loop will finish it later */

    /* The outcome. */
    bool ok;
    bool refused;   /* with the fault's code, for the metrics */
    bool rejected;  /* no client gets the fault, so it is logged */
    bool abandoned; /* since the engine is stopping */
    bool awaits_commit;
    bool has_summary;
    const operation *operation; /* NULL until the message has named one */
    commit_wait commit;
    account temporary; /* it ends with the job */
    reply reply;
    buffer output;
    uint64_t worked_ns; /* on a worker */
    summary summary;
    entry *primary; /* when it began, since it may drop a shadow */
    member_summary *members;
    size_t member_count;

    /* For the scheduler and the workers. */
    uint64_t number; /* in the order in which jobs joined their queues */
    TAILQ_ENTRY(job) link;
    bool went_to_workers;
    entry *queue_owner; /* to whose queue it went */

    /* For senders.c. */
    bool went_in_order;
    bool is_finished;
    request *request;
    const operation *routed; /* see route_message() */
    struct sender *sender;
    struct sender_queue *sender_queue;
    uint64_t submitted_ns;
    STAILQ_ENTRY(job) order;

    fault fault; /* last, since it need not be zeroed */
} job;

typedef TAILQ_HEAD(job_list, job) job_list;

/* NULL without memory. */
job *job_create(bool (*run)(call *));
void job_destroy(job *j);
/* Refuses a job that could not reach its handler for lack of memory. */
void job_refuse_for_memory(job *j);
/* Removes the first job and returns it, or NULL. */
job *job_list_take(job_list *list);
