/* Where a job runs.
 *
 * Handing a job to a worker and getting it back costs more than a small job does. So while no worker has a
 * job of the model, the loop tries the job itself, with a pace that allows only a little work. A job finds
 * out what it will cost before it changes anything. If that is too much, the pace declines, and the job
 * starts again on a worker. Later jobs of that model follow it there, so the order holds.
 *
 * A read may also be tried on the loop while a worker has the model, as long as that worker is not changing
 * it.
 *
 * Commits and deltas hold whole messages, so none can be made during a long job. Before a worker begins one,
 * it therefore records and renders what earlier messages have changed, which would otherwise wait for its
 * end. */
#include "daemon/engine/scheduling/scheduler.h"

#include "daemon/engine/catalog/shadow_group.h"
#include "daemon/engine/durability/durability.h"
#include "daemon/engine/publishing/rendering.h"
#include "proto/base/clock.h"

enum {
    LOOP_WORK = 1 << 18,
    LONG_WORK = 1 << 23,
    LARGE_MESSAGE_BYTES = 1 << 20,
    LARGE_REPLY_BYTES = 8 << 20,
    MANY_FEATURES = 1 << 19,
    FIGURES_PERIOD_NS = 1000000,
};

/* A call on a worker. */
typedef struct {
    call call;
    worker *thread;
} worker_call;

static call begin_call(shared_state *shared, job *j, scratch *own, pace p) {
    return (call){.pace = p,
                  .shared = shared,
                  .job = j,
                  .entry = j->entry,
                  .scratch = own,
                  .out = &j->reply.fields,
                  .fault = &j->fault};
}

static void summarise(job *j, bool with_recent) {
    j->summary = entry_summarise(j->entry, with_recent);
    j->has_summary = true;
    entry *members[MAX_SHADOW_GROUP];
    size_t count = j->members ? shadow_group_list(j->entry->shadowed ? j->entry : j->primary, members) : 0;
    j->member_count = 0;
    for (size_t i = 0; i < count; i++)
        if (members[i] != j->entry)
            j->members[j->member_count++] =
                (member_summary){members[i], entry_summarise(members[i], with_recent)};
}

/* A job may change its model's whole shadow group, of which the loop must then hear. */
static bool prepare_group(job *j) {
    entry *members[MAX_SHADOW_GROUP];
    size_t count = shadow_group_list(j->entry, members);
    for (size_t i = 0; i < count; i++)
        entry_apply_delta_mode(members[i]);
    j->primary = members[0];
    if (j->members == NULL && (count > 1 || j->shadowed != NULL))
        j->members = malloc(MAX_SHADOW_GROUP * sizeof *j->members);
    return j->members != NULL || (count == 1 && j->shadowed == NULL);
}

static void settle_accounts(entry *e) {
    entry *members[MAX_SHADOW_GROUP];
    for (size_t i = shadow_group_list(e, members); i-- > 0;)
        entry_settle_accounts(members[i]);
}

/* The time that learning takes now is the best guess at what replaying it would take. */
static bool run_timed(call *c) {
    entry *e = c->entry;
    if (!c->shared->durable || c->job->only_reads || e->model == NULL)
        return c->job->run(c);
    uint64_t examples = model_examples(e->model);
    uint64_t began_ns = stopwatch_ns();
    bool ok = c->job->run(c);
    if (e->model != NULL && model_examples(e->model) > examples)
        e->replay_ns += stopwatch_ns() - began_ns;
    return ok;
}

/* A write is carried out even if its sender has gone, which may never have meant to wait for the reply. */
static bool has_lost_its_sender(const job *j) {
    return j->request != NULL && j->request->is_abandoned &&
           (j->only_reads || (j->routed != NULL && (j->routed->traits & ONLY_ANSWERS)));
}

static bool is_abandoned(const pace *p) {
    const call *c = (const call *)p;
    return c->job->request != NULL && !c->has_changed &&
           (c->shared->abandons_requests || has_lost_its_sender(c->job));
}

/* Crosses and classes can make much of a small message. */
static bool was_large(const call *c) {
    return c->job->message.size > LARGE_MESSAGE_BYTES || c->job->reply.body.size > LARGE_REPLY_BYTES ||
           c->scratch->batch.maker.added > MANY_FEATURES;
}

/* False if the pace has declined. */
static bool run_call(call *c) {
    job *j = c->job;
    entry *e = c->entry;
    if (c->shared->abandons_requests && j->request != NULL) {
        j->abandoned = true;
        return true;
    }
    if (has_lost_its_sender(j) && !pace_check_wanted(&c->pace, c->fault)) {
        call_refuse(c);
        return true;
    }
    if (!j->only_reads && !prepare_group(j)) {
        job_refuse_for_memory(j);
        return true;
    }
    j->ok = run_timed(c);
    j->reply.has_changed_model = c->has_changed;
    if (was_large(c))
        scratch_recycle(c->scratch);
    if (!j->only_reads)
        settle_accounts(e);
    if (c->pace.declined) {
        if (j->temporary.budget != NULL)
            account_set(&j->temporary, 0);
        return false;
    }
    if (j->awaits_commit && c->shared->durable)
        recording_await(c);
    return true;
}

static void pause_on_worker(pace *p) {
    worker_pause(((worker_call *)p)->thread);
}

static bool wait_on_worker(pace *p) {
    worker_call *c = (worker_call *)p;
    if (c->call.shared->journal.failed || c->call.shared->journal.has_lost)
        return false;
    worker_wait(c->thread);
    return true;
}

/* Records and renders earlier changes. The loop gets that as a finished job, with the model's summary from
 * before the long job. */
static void flush_before_long_work(pace *p, size_t work) {
    const worker_call *outer = (worker_call *)p;
    entry *e = outer->call.entry;
    if (work < LONG_WORK || outer->call.has_changed || e->model == NULL)
        return;
    job *flush = job_create(deltas_render);
    if (flush == NULL)
        return;
    flush->entry = e;
    if (!prepare_group(flush)) {
        job_destroy(flush);
        return;
    }
    worker_call c = {begin_call(outer->call.shared, flush, NULL, *p), outer->thread};
    c.call.worker = outer->thread;
    if (e->unrecorded)
        recording_catch_up(&c.call);
    flush->ok = deltas_render(&c.call);
    summarise(flush, true);
    worker_report_done(outer->thread, flush);
}

static void free_scratch(void *own) {
    if (own != NULL)
        scratch_fini(own);
    free(own);
}

static void run_on_worker(void *context, worker *w, job *j, size_t depth, void **local) {
    const scheduler *s = context;
    scratch fallback = {0};
    if (*local == NULL)
        *local = calloc(1, sizeof(scratch));
    pace p = {.most_work = SIZE_MAX, .pause = pause_on_worker, .is_abandoned = is_abandoned};
    worker_call c = {begin_call(s->shared, j, *local ? *local : &fallback, p), w};
    if (depth == 0) {
        c.call.worker = w;
        c.call.pace.wait = wait_on_worker;
        c.call.pace.announce = flush_before_long_work;
    }
    uint64_t began_ns = clock_ns();
    run_call(&c.call);
    scratch_fini(&fallback);
    if (j->only_reads)
        return;
    uint64_t now_ns = clock_ns();
    j->worked_ns = now_ns - began_ns;
    bool with_recent = now_ns - j->entry->figures_ns > FIGURES_PERIOD_NS;
    if (with_recent)
        j->entry->figures_ns = now_ns;
    summarise(j, with_recent);
}

static void wake_loop(void *context) {
    const scheduler *s = context;
    s->wake(s->context);
}

bool scheduler_start(scheduler *s, size_t threads, fault *f) {
    TAILQ_INIT(&s->finished);
    return workers_start(&s->workers, threads, (worker_hooks){run_on_worker, free_scratch, wake_loop, s}, f);
}

void scheduler_stop(scheduler *s) {
    workers_stop(&s->workers);
    scratch_fini(&s->scratch);
}

static void never_pause(pace *) {
}

static call loop_call(scheduler *s, job *j, size_t most_work) {
    return begin_call(s->shared, j, &s->scratch, (pace){.most_work = most_work, .pause = never_pause});
}

call scheduler_call(scheduler *s, job *j) {
    return loop_call(s, j, SIZE_MAX);
}

static bool run_on_loop(scheduler *s, job *j, size_t most_work) {
    call c = loop_call(s, j, most_work);
    if (!run_call(&c))
        return false;
    if (!j->only_reads)
        summarise(j, false);
    scheduler_finish(s, j);
    return true;
}

static bool try_on_loop(scheduler *s, job *j, bool as_read) {
    entry *e = entry_queue_owner(j->entry);
    if (e->at_workers == 0)
        return run_on_loop(s, j, LOOP_WORK);
    if (!as_read || j->follows_read || !workers_begin_read(&s->workers, &e->queue))
        return false;
    bool done = run_on_loop(s, j, LOOP_WORK);
    workers_end_read(&s->workers, &e->queue);
    return done;
}

static void look_at_stream(const scheduler *s, job *j) {
    if (s->follower != NULL)
        j->stream = s->follower->view(s->follower, entry_name(j->entry), j->wants_names_hash);
}

void scheduler_run(scheduler *s, job *j, bool as_read) {
    look_at_stream(s, j);
    if (try_on_loop(s, j, as_read))
        return;
    j->number = ++s->jobs_queued;
    j->went_to_workers = true;
    j->queue_owner = entry_queue_owner(j->entry);
    j->queue_owner->at_workers++;
    s->at_workers++;
    workers_add(&s->workers, &j->queue_owner->queue, j, as_read);
}

void scheduler_run_here(scheduler *s, job *j) {
    look_at_stream(s, j);
    run_on_loop(s, j, SIZE_MAX);
}

job *scheduler_internal_job(entry *e, bool (*run)(call *), void (*finish)(job *), void *context) {
    job *j = job_create(run);
    if (j == NULL)
        return NULL;
    j->entry = e;
    j->finish = finish;
    j->context = context;
    e->references++;
    return j;
}

job *scheduler_run_first(scheduler *s, entry *e, bool (*run)(call *), void (*finish)(job *), void *context) {
    job *j = scheduler_internal_job(e, run, finish, context);
    if (j != NULL) {
        j->goes_first = true;
        scheduler_run(s, j, false);
    }
    return j;
}

void scheduler_finish(scheduler *s, job *j) {
    TAILQ_INSERT_TAIL(&s->finished, j, link);
}

/* A job that a worker made by itself has no reference yet. The job in which it was made still has one. */
static void collect(scheduler *s) {
    job_list done = TAILQ_HEAD_INITIALIZER(done);
    workers_collect(&s->workers, &done);
    for (job *j; (j = job_list_take(&done)) != NULL;) {
        if (j->went_to_workers) {
            j->queue_owner->at_workers--;
            s->at_workers--;
        } else {
            j->entry->references++;
        }
        scheduler_finish(s, j);
    }
}

job *scheduler_take_finished(scheduler *s) {
    collect(s);
    return job_list_take(&s->finished);
}
