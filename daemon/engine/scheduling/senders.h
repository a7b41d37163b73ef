/* The order of each sender's requests and replies. senders.c says how it is kept. All of this is for the
 * loop. */
#pragma once

#include "daemon/engine/scheduling/scheduler.h"

typedef struct sender {
    STAILQ_HEAD(, job) unanswered; /* in the order of their submitting */
    job *first_held;               /* that and those after it have yet to start */
    size_t started;                /* and not finished */
    bool has_one_alone;
    size_t unfinished; /* these two count those that are held too */
    size_t unfinished_bytes;
    size_t reply_bytes; /* of the replies that wait for a commit, or for their turn */
    LIST_HEAD(, sender_queue) sender_queues;
    bool holds_predictions; /* in some of its queues, until replies have left */
    bool is_flooding;
    bool is_cut_off; /* one was abandoned, so no later one is answered */
    bool is_listed;
    TAILQ_ENTRY(sender) link;
} sender;

typedef struct {
    scheduler *scheduler;
    /* Runs when a job's turn has come. If it says so, the job goes on to its model's queue. */
    bool (*begin)(void *context, job *j);
    /* Answers a job, and takes it over. */
    void (*answer)(void *context, job *j, bool with_reply);
    void *context;

    dict by_name;
    sender pushers;             /* all of them together */
    TAILQ_HEAD(, sender) ready; /* those that can start a held job */
    size_t unfinished_bytes;
    size_t waiting_replies;
    size_t waiting_reply_bytes;
    size_t flooding;
    int64_t last_queued_push_ms; /* when one last came back from a worker, or was the first to wait */
} senders;

/* Takes a job that has its request, entry and route. False without memory. */
bool senders_submit(senders *all, job *j);
/* Starts one job that was held and need wait no longer, and says whether there was one. */
bool senders_start_next(senders *all);
/* The size of the sender's other unfinished requests. Call it before senders_finish(). */
size_t senders_bytes_behind(const job *j);
/* Takes back a job that has run. */
void senders_finish(senders *all, job *j);
/* Answers those whose commit is done. */
void senders_flush(senders *all);
/* Gives up the replies that wait. Every job must have been finished. */
void senders_abandon(senders *all);

/* Whether there is room for more. */
bool senders_accept_requests(const senders *all);
bool senders_accept_pushes(const senders *all);
/* When senders_accept_pushes() may next change by time alone, or INT64_MAX. */
int64_t senders_deadline_ms(const senders *all, int64_t now_ms);

static inline bool senders_are_answered(const senders *all) {
    return dict_count(&all->by_name) == 0 && all->pushers.unfinished == 0;
}
