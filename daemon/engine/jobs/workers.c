/* How the queues are worked through.
 *
 * A queue that has jobs is ready, and waits in line for a turn. There are as many turns as --threads says. A
 * thread that gets the turn runs the queue's jobs one after another, until the queue is empty or another one
 * is ready.
 *
 * A long job is an ordinary function, which calls worker_pause() every few dozen microseconds. Two things
 * happen there. The thread answers any reads that wait for the same model, on top of its own stack. And if it
 * has had its turn for a while, and another queue is ready, it goes to the back of the line and sleeps in the
 * middle of its job. The other queue then needs a thread of its own, so there can be more threads than turns.
 * A sleeping thread still wakes to answer its model's reads.
 *
 * One lock guards the line and all the queues. It is never held while a job runs. */
#include "daemon/engine/jobs/workers.h"

#include "proto/base/clock.h"

enum {
    TURN_NS = 5000000,
    WAIT_NS = 1000000,
    /* Reads are answered for this long at a time, or one read if it takes longer. The job then works for as
     * long again, so that a flood of them cannot starve it, or for a share of that if none is waiting. */
    READING_NS = 500000,
    LONE_READER_SHARE = 4,
    LONGEST_SLICE_NS = 100000000,
    LONG_READ_NS = 3000000, /* from here on, a read itself stops for others */
    /* With so many jobs half done, others start only as those end. */
    MOST_SPARE_THREADS = 64,
};

struct worker {
    workers *all;
    pthread_t thread;
    pthread_cond_t wake;
    queue *queue; /* these two are guarded by the lock */
    bool has_turn;
    SLIST_ENTRY(worker) next_thread;
    SLIST_ENTRY(worker) next_idle;

    size_t depth;
    bool is_resting; /* its job has given up its turn */
    uint64_t turn_began_ns;
    uint64_t next_reads_ns;
    void *locals[WORKER_DEPTHS];
};

static void *run_thread(void *context);

void queue_init(queue *q) {
    TAILQ_INIT(&q->in_order);
    TAILQ_INIT(&q->reads);
}

static worker *start_thread(workers *all) {
    worker *w = all->thread_count < all->most_threads ? calloc(1, sizeof *w) : NULL;
    if (w == NULL)
        return NULL;
    w->all = all;
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&w->wake, &monotonic);
    if (pthread_create(&w->thread, NULL, run_thread, w) != 0) {
        free(w);
        return NULL;
    }
    SLIST_INSERT_HEAD(&all->threads, w, next_thread);
    all->thread_count++;
    return w;
}

/* From here to run_thread(), a function is called with the lock held. */
static worker *find_thread(workers *all) {
    worker *w = SLIST_FIRST(&all->idle);
    if (w == NULL)
        return start_thread(all);
    SLIST_REMOVE_HEAD(&all->idle, next_idle);
    return w;
}

static void hand_out_turns(workers *all) {
    for (queue *q = TAILQ_FIRST(&all->ready), *next; q != NULL && all->free_turns > 0; q = next) {
        next = TAILQ_NEXT(q, link);
        if (q->worker == NULL)
            q->worker = find_thread(all);
        if (q->worker == NULL)
            continue;
        TAILQ_REMOVE(&all->ready, q, link);
        q->is_ready = false;
        all->free_turns--;
        if (q->worker->queue != q) /* a resting worker has it already, and reads it without the lock */
            q->worker->queue = q;
        q->worker->has_turn = true;
        pthread_cond_signal(&q->worker->wake);
    }
    all->has_ready = !TAILQ_EMPTY(&all->ready);
}

static void join_line(workers *all, queue *q) {
    TAILQ_INSERT_TAIL(&all->ready, q, link);
    q->is_ready = true;
}

static void give_up_turn(worker *w) {
    w->has_turn = false;
    w->all->free_turns++;
}

static void post(workers *all, job *j) {
    TAILQ_INSERT_TAIL(&all->done, j, link);
    if (!atomic_exchange(&all->has_done, true))
        all->hooks.wake(all->hooks.context);
}

static void take_model(worker *w) {
    while (w->queue->loop_reads)
        pthread_cond_wait(&w->wake, &w->all->lock);
    w->queue->exclusive = true;
}

static void run_job(worker *w, job *j, size_t depth) {
    size_t outer_depth = w->depth;
    pthread_mutex_unlock(&w->all->lock);
    w->depth = depth;
    if (j->only_reads)
        w->next_reads_ns = clock_ns() + LONG_READ_NS;
    w->all->hooks.run(w->all->hooks.context, w, j, depth, &w->locals[depth]);
    w->depth = outer_depth;
    w->next_reads_ns = 0;
    pthread_mutex_lock(&w->all->lock);
    post(w->all, j);
}

static job *take_read(queue *q) {
    job *j = job_list_take(&q->reads);
    q->has_reads = !TAILQ_EMPTY(&q->reads);
    return j;
}

static bool can_answer(const worker *w) {
    return w->queue->has_reads && w->depth + 1 < WORKER_DEPTHS;
}

static void answer_reads(worker *w) {
    uint64_t began_ns = clock_ns();
    uint64_t now_ns = began_ns;
    for (; w->queue->has_reads && now_ns - began_ns < READING_NS; now_ns = clock_ns())
        run_job(w, take_read(w->queue), w->depth + 1);
    uint64_t slice_ns = (now_ns - began_ns) / (w->queue->has_reads ? 1 : LONE_READER_SHARE);
    w->next_reads_ns = now_ns + size_min(slice_ns, LONGEST_SLICE_NS);
}

static void await_turn(worker *w) {
    join_line(w->all, w->queue);
    hand_out_turns(w->all);
    while (!w->has_turn) {
        if (can_answer(w))
            answer_reads(w);
        else
            pthread_cond_wait(&w->wake, &w->all->lock);
    }
    w->turn_began_ns = clock_ns();
}

/* Reads and other jobs take turns, but a job never passes a read that its own sender sent before it. */
static job *take_next(queue *q) {
    const job *read = TAILQ_FIRST(&q->reads);
    const job *other = TAILQ_FIRST(&q->in_order);
    if (read == NULL || other == NULL)
        q->read_last = read != NULL;
    else
        q->read_last = !q->read_last || (other->follows_read && read->number < other->number);
    return q->read_last ? take_read(q) : job_list_take(&q->in_order);
}

static bool has_jobs(const queue *q) {
    return !TAILQ_EMPTY(&q->in_order) || q->has_reads;
}

/* The lock is held from the posting of the last job to the end, since the loop may then free the queue. */
static void work_through(worker *w) {
    workers *all = w->all;
    queue *q = w->queue;
    do {
        take_model(w);
        w->turn_began_ns = clock_ns();
        run_job(w, take_next(q), 0);
        q->exclusive = false;
    } while (has_jobs(q) && !all->has_ready);
    q->worker = NULL;
    w->queue = NULL;
    if (has_jobs(q))
        join_line(all, q);
    give_up_turn(w);
    SLIST_INSERT_HEAD(&all->idle, w, next_idle);
    hand_out_turns(all);
}

static void *run_thread(void *context) {
    worker *w = context;
    pthread_mutex_lock(&w->all->lock);
    while (!w->all->is_stopping) {
        if (w->queue != NULL)
            work_through(w);
        else
            pthread_cond_wait(&w->wake, &w->all->lock);
    }
    pthread_mutex_unlock(&w->all->lock);
    return NULL;
}

/* One thread starts now, so that work always has one. The others start when they are first needed. */
bool workers_start(workers *all, size_t turns, worker_hooks hooks, fault *f) {
    *all = (workers){.hooks = hooks,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .free_turns = turns,
                     .most_threads = turns + MOST_SPARE_THREADS};
    TAILQ_INIT(&all->ready);
    TAILQ_INIT(&all->done);
    worker *first = start_thread(all);
    if (first == NULL)
        return fail(f, FAULT_SYSTEM, "cannot start a thread to learn on");
    SLIST_INSERT_HEAD(&all->idle, first, next_idle);
    return true;
}

void workers_stop(workers *all) {
    pthread_mutex_lock(&all->lock);
    all->is_stopping = true;
    for (worker *w = SLIST_FIRST(&all->threads); w != NULL; w = SLIST_NEXT(w, next_thread))
        pthread_cond_signal(&w->wake);
    pthread_mutex_unlock(&all->lock);
    for (worker *w = SLIST_FIRST(&all->threads), *next; w != NULL; w = next) {
        next = SLIST_NEXT(w, next_thread);
        pthread_join(w->thread, NULL);
        for (size_t depth = 0; depth < WORKER_DEPTHS; depth++)
            all->hooks.free_local(w->locals[depth]);
        pthread_cond_destroy(&w->wake);
        free(w);
    }
    pthread_mutex_destroy(&all->lock);
}

void workers_add(workers *all, queue *q, job *j, bool as_read) {
    pthread_mutex_lock(&all->lock);
    if (as_read) {
        TAILQ_INSERT_TAIL(&q->reads, j, link);
        q->has_reads = true;
    } else if (j->goes_first) {
        TAILQ_INSERT_HEAD(&q->in_order, j, link);
    } else {
        TAILQ_INSERT_TAIL(&q->in_order, j, link);
    }
    if (q->worker == NULL && !q->is_ready) {
        join_line(all, q);
        hand_out_turns(all);
    } else if (q->worker != NULL && as_read) {
        pthread_cond_signal(&q->worker->wake);
    }
    pthread_mutex_unlock(&all->lock);
}

void workers_collect(workers *all, job_list *into) {
    if (!all->has_done)
        return;
    pthread_mutex_lock(&all->lock);
    TAILQ_CONCAT(into, &all->done, link);
    all->has_done = false;
    pthread_mutex_unlock(&all->lock);
}

bool workers_begin_read(workers *all, queue *q) {
    pthread_mutex_lock(&all->lock);
    bool allowed = q->loop_reads = !q->exclusive;
    pthread_mutex_unlock(&all->lock);
    return allowed;
}

void workers_end_read(workers *all, queue *q) {
    pthread_mutex_lock(&all->lock);
    q->loop_reads = false;
    if (q->worker != NULL)
        pthread_cond_signal(&q->worker->wake);
    pthread_mutex_unlock(&all->lock);
}

void worker_pause(worker *w) {
    if (!w->queue->has_reads && !w->all->has_ready)
        return;
    uint64_t now_ns = clock_ns();
    bool answers = can_answer(w) && now_ns >= w->next_reads_ns;
    bool yields = w->all->has_ready && !w->is_resting && now_ns - w->turn_began_ns > TURN_NS;
    if (!answers && !yields)
        return;
    pthread_mutex_lock(&w->all->lock);
    if (!yields) {
        answer_reads(w);
    } else {
        w->is_resting = true;
        give_up_turn(w);
        await_turn(w);
        w->is_resting = false;
    }
    pthread_mutex_unlock(&w->all->lock);
}

void worker_wait(worker *w) {
    uint64_t end_ns = clock_ns() + WAIT_NS;
    struct timespec end = {(time_t)(end_ns / 1000000000), (long)(end_ns % 1000000000)};
    pthread_mutex_lock(&w->all->lock);
    w->is_resting = true;
    give_up_turn(w);
    hand_out_turns(w->all);
    if (!can_answer(w))
        pthread_cond_timedwait(&w->wake, &w->all->lock, &end);
    if (can_answer(w))
        answer_reads(w);
    await_turn(w);
    w->is_resting = false;
    pthread_mutex_unlock(&w->all->lock);
}

void worker_allow_reads(worker *w, bool shared) {
    pthread_mutex_lock(&w->all->lock);
    if (!shared) {
        take_model(w);
    } else {
        w->queue->exclusive = false;
        if (can_answer(w) && clock_ns() >= w->next_reads_ns)
            answer_reads(w);
    }
    pthread_mutex_unlock(&w->all->lock);
}

void worker_report_done(worker *w, job *j) {
    pthread_mutex_lock(&w->all->lock);
    post(w->all, j);
    pthread_mutex_unlock(&w->all->lock);
}
