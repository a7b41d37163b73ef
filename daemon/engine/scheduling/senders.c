/* How a sender sees its requests happen in order, though models work at once and reads go ahead.
 *
 * Requests to different models touch nothing in common, so they start as they come. A few are about all
 * models, or have replies too large to make many of at once. Such a one goes alone: it is held until the
 * sender's earlier requests have run, and holds the later ones until it has.
 *
 * A sender's requests to one model and its shadows form a sender_queue, which feeds the model's queue. A read
 * goes ahead of the model's queue only if its sender has nothing there. So a sender's own writes always come
 * before its reads, while others' need not. A sender_queue also lets only a few requests into the queue at a
 * time, so that a loader with megabytes in flight cannot put all of them before another sender's one.
 *
 * Replies leave in the order of the requests, each once it has run and any commit that it waits for is done.
 * While they cannot, the sender's further predictions are held, so that their replies do not pile up.
 * Pushed messages have such queues too, but no replies. */
#include "daemon/engine/scheduling/senders.h"

#include "proto/base/clock.h"

enum {
    /* A sender may have two jobs in a model's queue, or more within both of these. */
    QUEUED_JOBS = 64,
    QUEUED_BYTES = 1 << 20,
    JOB_BYTES = sizeof(job),

    /* Past these, no request is read until some are done. ZeroMQ cannot leave just one sender unread. */
    MOST_UNFINISHED_BYTES = 128 << 20,
    FLOOD_BYTES = 16 << 20, /* from a sender that is also over its limit of requests in flight */
    MOST_WAITING_REPLIES = 1 << 15,
    MOST_WAITING_REPLY_BYTES = 128 << 20,
    SENDER_REPLY_BYTES = 4 << 20, /* past this, a request with a large reply waits for them to leave */

    /* Pushes are read only a little ahead. But when those that wait stand still behind long work, more are
     * read, since they may be for other models. */
    USUAL_PUSH_BYTES = 2 << 20,
    MOST_PUSH_BYTES = 32 << 20,
    STALL_MS = 100,
};

typedef struct sender_queue {
    sender *sender;
    job_list held;
    size_t jobs; /* these three count what is in the model's queue */
    size_t bytes;
    size_t in_order;
    LIST_ENTRY(sender_queue) link; /* among the entry's */
    LIST_ENTRY(sender_queue) sender_link;
} sender_queue;

static size_t bytes_of(const job *j) {
    return j->message.size + JOB_BYTES;
}

static bool goes_alone(const job *j) {
    return j->routed != NULL && (j->routed->traits & GOES_ALONE);
}

static sender_queue *find_queue(const job *j) {
    sender_queue *q = NULL;
    LIST_FOREACH (q, &entry_queue_owner(j->entry)->sender_queues, link)
        if (q->sender == j->sender)
            return q;
    q = malloc(sizeof *q);
    if (q == NULL)
        return NULL;
    *q = (sender_queue){.sender = j->sender};
    TAILQ_INIT(&q->held);
    LIST_INSERT_HEAD(&entry_queue_owner(j->entry)->sender_queues, q, link);
    LIST_INSERT_HEAD(&j->sender->sender_queues, q, sender_link);
    return q;
}

static bool has_room_for_replies(const senders *all, const sender *s) {
    return s->reply_bytes <= SENDER_REPLY_BYTES || all->scheduler->shared->abandons_requests;
}

/* The sender's oldest request is never held for this, so its replies always move on. */
static bool would_pile_up(const senders *all, const sender_queue *q, const job *j) {
    const job *oldest = STAILQ_FIRST(&q->sender->unanswered);
    if (oldest == NULL || oldest == j || j->routed == NULL || !(j->routed->traits & ONLY_READS))
        return false;
    bool waits_for_another_model = !oldest->is_finished && oldest->sender_queue != q;
    return !has_room_for_replies(all, q->sender) || (waits_for_another_model && q->jobs >= 2);
}

static void advance_queue(senders *all, sender_queue *q) {
    while (!TAILQ_EMPTY(&q->held) && (q->jobs < 2 || (q->jobs < QUEUED_JOBS && q->bytes < QUEUED_BYTES))) {
        if (would_pile_up(all, q, TAILQ_FIRST(&q->held))) {
            q->sender->holds_predictions = true;
            return;
        }
        job *j = job_list_take(&q->held);
        j->went_in_order = !j->only_reads || q->in_order > 0;
        j->follows_read = q->jobs > q->in_order;
        q->in_order += j->went_in_order;
        q->bytes += bytes_of(j);
        q->jobs++;
        scheduler_run(all->scheduler, j, !j->went_in_order);
    }
}

static void leave_queue(senders *all, job *j) {
    sender_queue *q = j->sender_queue;
    q->in_order -= j->went_in_order;
    q->bytes -= bytes_of(j);
    q->jobs--;
    advance_queue(all, q);
    j->sender_queue = NULL;
    if (q->jobs > 0 || !TAILQ_EMPTY(&q->held))
        return;
    LIST_REMOVE(q, sender_link);
    LIST_REMOVE(q, link);
    free(q);
}

static void start(senders *all, job *j) {
    j->sender->started++;
    j->sender->has_one_alone = goes_alone(j);
    if (!all->begin(all->context, j))
        return;
    j->sender_queue = find_queue(j);
    if (j->sender_queue == NULL) {
        job_refuse_for_memory(j);
        scheduler_finish(all->scheduler, j);
        return;
    }
    TAILQ_INSERT_TAIL(&j->sender_queue->held, j, link);
    advance_queue(all, j->sender_queue);
}

static bool can_start(const senders *all, const sender *s) {
    const job *j = s->first_held;
    if (j == NULL || s->has_one_alone)
        return false;
    if (!goes_alone(j))
        return true;
    return s->started == 0 && has_room_for_replies(all, s);
}

/* Updates the lists and totals in `all` after a change to the sender. */
static void review(senders *all, sender *s) {
    bool floods = s->unfinished > MAX_IN_FLIGHT && s->unfinished_bytes > FLOOD_BYTES;
    all->flooding += (size_t)floods - (size_t)s->is_flooding;
    s->is_flooding = floods;
    if (!s->is_listed && can_start(all, s)) {
        TAILQ_INSERT_TAIL(&all->ready, s, link);
        s->is_listed = true;
    }
}

static sender *find_sender(senders *all, const request *r) {
    if (r->pushed)
        return &all->pushers;
    sender *s = dict_ensure(&all->by_name, r->sender, sizeof *s);
    if (s != NULL && STAILQ_EMPTY(&s->unanswered))
        STAILQ_INIT(&s->unanswered);
    return s;
}

bool senders_submit(senders *all, job *j) {
    sender *s = j->sender = find_sender(all, j->request);
    if (s == NULL)
        return false;
    s->unfinished++;
    s->unfinished_bytes += bytes_of(j);
    if (s == &all->pushers) {
        if (s->unfinished == 2)
            all->last_queued_push_ms = clock_ms();
        start(all, j);
        return true;
    }
    all->unfinished_bytes += bytes_of(j);
    STAILQ_INSERT_TAIL(&s->unanswered, j, order);
    if (s->first_held == NULL)
        s->first_held = j;
    review(all, s);
    return true;
}

bool senders_start_next(senders *all) {
    sender *s = TAILQ_FIRST(&all->ready);
    if (s == NULL)
        return false;
    TAILQ_REMOVE(&all->ready, s, link);
    s->is_listed = false;
    job *j = s->first_held;
    s->first_held = STAILQ_NEXT(j, order);
    start(all, j);
    review(all, s);
    return true;
}

static void answer_first(senders *all, sender *s, bool with_reply) {
    job *j = STAILQ_FIRST(&s->unanswered);
    STAILQ_REMOVE_HEAD(&s->unanswered, order);
    s->reply_bytes -= j->reply.body.size;
    all->waiting_reply_bytes -= j->reply.body.size;
    all->waiting_replies--;
    s->is_cut_off |= j->abandoned;
    all->answer(all->context, j, with_reply && !s->is_cut_off);
}

static void flush_sender(senders *all, sender *s) {
    const journal *commits = &all->scheduler->shared->journal;
    for (job *j; (j = STAILQ_FIRST(&s->unanswered)) != NULL;) {
        if (!j->is_finished || !journal_has_done(commits, &j->commit))
            break;
        answer_first(all, s, true);
    }
    if (s->holds_predictions) {
        s->holds_predictions = false;
        for (sender_queue *q = LIST_FIRST(&s->sender_queues); q != NULL; q = LIST_NEXT(q, sender_link))
            advance_queue(all, q);
    }
    review(all, s);
    if (STAILQ_EMPTY(&s->unanswered))
        dict_remove(&all->by_name, s);
}

size_t senders_bytes_behind(const job *j) {
    return j->sender ? j->sender->unfinished_bytes - bytes_of(j) : 0;
}

void senders_finish(senders *all, job *j) {
    sender *s = j->sender;
    s->started--;
    s->has_one_alone = false;
    s->unfinished--;
    s->unfinished_bytes -= bytes_of(j);
    if (j->sender_queue != NULL)
        leave_queue(all, j);
    if (j->request->release_message != NULL)
        j->request->release_message(j->request);
    if (s == &all->pushers) {
        if (j->went_to_workers)
            all->last_queued_push_ms = clock_ms();
        all->answer(all->context, j, false);
        return;
    }
    all->unfinished_bytes -= bytes_of(j);
    j->is_finished = true;
    s->reply_bytes += j->reply.body.size;
    all->waiting_reply_bytes += j->reply.body.size;
    all->waiting_replies++;
    flush_sender(all, s);
}

void senders_flush(senders *all) {
    DICT_EACH (sender, s, &all->by_name)
        flush_sender(all, s);
}

void senders_abandon(senders *all) {
    DICT_EACH (sender, s, &all->by_name)
        while (!STAILQ_EMPTY(&s->unanswered))
            answer_first(all, s, false);
    dict_fini(&all->by_name);
}

bool senders_accept_requests(const senders *all) {
    if (all->unfinished_bytes > MOST_UNFINISHED_BYTES || all->flooding > 0)
        return false;
    return all->waiting_replies <= MOST_WAITING_REPLIES &&
           all->waiting_reply_bytes <= MOST_WAITING_REPLY_BYTES;
}

bool senders_accept_pushes(const senders *all) {
    const sender *s = &all->pushers;
    if (s->unfinished < 2 || s->unfinished_bytes < USUAL_PUSH_BYTES)
        return true;
    return s->unfinished_bytes < MOST_PUSH_BYTES && clock_ms() - all->last_queued_push_ms >= STALL_MS;
}

int64_t senders_deadline_ms(const senders *all, int64_t now_ms) {
    int64_t stall_ms = all->last_queued_push_ms + STALL_MS;
    return senders_accept_pushes(all) || stall_ms <= now_ms ? INT64_MAX : stall_ms;
}
