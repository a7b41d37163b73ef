/* Ties the loop's parts together.
 *
 * A request is routed to an entry of the catalog, and becomes a job. senders.c says when the job may start,
 * and scheduler.c on which thread. Wherever it ran, it comes back to the loop with a summary of its model,
 * and each part then learns what it needs from that: the catalog, the commits and checkpoints, the expiry
 * and the observer.
 * So the loop never has to look at a model that a worker has. Last, senders.c lets the reply go. */
#include "daemon/engine/state.h"

#include "daemon/base/log.h"
#include "daemon/engine/lifecycle.h"
#include "daemon/engine/operations.h"
#include "daemon/engine/publishing.h"
#include "daemon/engine/recover.h"
#include "proto/base/clock.h"
#include "proto/examples/common_settings.h"

#include <unistd.h>

enum {
    TURN_NS = 500000,
    /* When the disk falls behind, pushes wait first. */
    PUSH_BACKLOG_BYTES = 32 << 20,
    STOP_POLL_US = 500,
};

static bool begin_job(void *context, job *j) {
    engine *e = context;
    if (j->shadowed_name.size > 0)
        j->shadowed = catalog_join(&e->catalog, j->entry, j->shadowed_name, &j->is_joining_busy);
    if (j->routed == NULL || j->routed->begin == NULL || e->shared.abandons_requests)
        return true;
    call c = scheduler_call(&e->scheduler, j);
    j->run = NULL;
    bool ok = dispatch_beginning(&c, &e->parts);
    if (j->is_taken_over)
        return false;
    j->ok = ok;
    if (j->run == NULL)
        scheduler_finish(&e->scheduler, j);
    return j->run != NULL;
}

static void end_job(engine *e, job *j) {
    catalog_release(&e->catalog, j->entry);
    job_destroy(j);
}

static void answer_job(void *context, job *j, bool with_reply) {
    engine *e = context;
    if (with_reply && j->reply.body.failed)
        reply_fail(&j->reply, &(fault){FAULT_OUT_OF_MEMORY, "out of memory"});
    if (with_reply)
        counting_note_reply(&e->counting, j);
    j->request->answer(j->request, with_reply ? &j->reply : NULL);
    end_job(e, j);
}

static void take_summary(engine *e, entry *about, const summary *now) {
    summary before = about->summary;
    catalog_update(&e->catalog, about, now);
    expiry_note(&e->expiry, about);
    checkpoints_note(&e->checkpoints, about);
    bool differs = before.epoch != now->epoch || before.version != now->version;
    for (observer *o = e->observer; differs && o != NULL; o = o->next)
        o->changed(o, entry_name(about), &before, &about->summary);
}

static void tell_of_alarms(void *context, const entry *about) {
    const engine *e = context;
    for (observer *o = e->observer; o != NULL; o = o->next)
        o->alarmed(o, entry_name(about));
}

static void hand_to_observer(const engine *e, job *j) {
    bool is_delta = j->run == publishing_render_delta;
    if (e->observer == NULL || (!is_delta && j->run != publishing_render_snapshot))
        return;
    if (!j->ok)
        log_line(LOG_CAUTION, "no snapshot of %s was published: %s", entry_name(j->entry).data,
                 j->fault.message);
    j->output.failed |= !j->ok;
    e->observer->rendered(e->observer, entry_name(j->entry), is_delta ? RENDERED_DELTA : RENDERED_SNAPSHOT,
                          &j->output, j->worked_ns / 1000000);
}

static void finish_job(engine *e, job *j) {
    if (j->has_summary)
        take_summary(e, j->entry, &j->summary);
    for (size_t i = 0; i < j->relative_count; i++)
        take_summary(e, j->relatives[i].entry, &j->relatives[i].summary);
    if (j->loan.budget != NULL)
        account_set(&j->loan, 0);
    if (j->finish != NULL)
        j->finish(j);
    commits_note(&e->commits, j, senders_bytes_behind(j));
    if (j->has_summary)
        commits_note_summary(&e->commits, j->entry);
    alarms_note(&e->alarms, j->entry);
    for (size_t i = 0; i < j->relative_count; i++) {
        commits_note_summary(&e->commits, j->relatives[i].entry);
        alarms_note(&e->alarms, j->relatives[i].entry);
    }
    counting_note_run(&e->counting, j, j->entry->summary.exists ? entry_name(j->entry).data : NULL);
    hand_to_observer(e, j);
    if (j->ok && j->source == FROM_REQUEST && (j->operation->traits & LISTS_MODELS))
        catalog_pack_names(&e->catalog, j->grant, field(&j->reply.fields, "models"));
    if (j->request != NULL)
        senders_finish(&e->senders, j);
    else
        end_job(e, j);
}

/* Finishing one job can start others, so this is bounded by time. Says whether it got through. */
static bool move_jobs_on(engine *e) {
    enum { STEPS_UNTIMED = 2 }; /* all that a lone small request takes */
    uint64_t end_ns = 0;
    for (size_t step = 0;; step++) {
        job *j = scheduler_take_finished(&e->scheduler);
        if (j != NULL)
            finish_job(e, j);
        else if (!senders_start_next(&e->senders))
            return true;
        if (step == STEPS_UNTIMED)
            end_ns = clock_ns() + TURN_NS;
        else if (step > STEPS_UNTIMED && clock_ns() > end_ns)
            return false;
    }
}

static bool start_parts(engine *e, const engine_options *o, fault *f) {
    commons *shared = &e->shared;
    if (!scheduler_start(&e->scheduler, o->threads, f) || !counting_init(&e->counting, f))
        return false;
    shared->default_entry = catalog_acquire(&e->catalog, span_of(DEFAULT_MODEL));
    if (shared->default_entry == NULL || catalog_acquire(&e->catalog, span_of("")) == NULL)
        return fail_memory(f);
    store *opened = recover(o->state_folder, &e->catalog, shared, o->follower, f);
    if (opened == NULL)
        return false;
    for (size_t i = 0; i < catalog_count(&e->catalog); i++) {
        expiry_note(&e->expiry, catalog_at(&e->catalog, i));
        checkpoints_note(&e->checkpoints, catalog_at(&e->catalog, i));
    }
    checkpoints_hurry(&e->checkpoints);
    shared->journal = (journal){opened, &shared->budget, o->wake, o->context};
    if (!journal_start(&shared->journal, f))
        return false;
    for (size_t i = 0; i < catalog_count(&e->catalog); i++) {
        commits_note_summary(&e->commits, catalog_at(&e->catalog, i)); /* a migration may have changed it */
        alarms_note(&e->alarms, catalog_at(&e->catalog, i));
    }
    return true;
}

engine *engine_create(const engine_options *o, fault *f) {
    engine *e = calloc(1, sizeof *e);
    if (e == NULL) {
        (void)fail_memory(f);
        return NULL;
    }
    budget_init(&e->shared.budget, o->max_memory_bytes);
    e->shared.state_folder = o->state_folder;
    e->shared.durable = o->state_folder != NULL;
    e->shared.default_settings = o->default_settings;
    e->catalog.budget = e->transfers.budget = &e->shared.budget;
    e->scheduler = (scheduler){&e->shared, o->follower, o->wake, o->context};
    e->senders = (senders){&e->scheduler, begin_job, answer_job, e};
    e->parts = (loop_parts){&e->catalog, &e->scheduler, &e->transfers, o->follower};
    e->observer = o->observer;
    e->alarms = (alarms){&e->scheduler, tell_of_alarms, e};
    senders_init(&e->senders);
    commits_init(&e->commits, &e->scheduler);
    checkpoints_init(&e->checkpoints, &e->scheduler);
    expiry_init(&e->expiry, &e->scheduler, &e->catalog);
    if (start_parts(e, o, f))
        return e;
    engine_destroy(e);
    return NULL;
}

/* Commits go on meanwhile, since a job may be waiting for the store. */
static void await_jobs(engine *e) {
    e->observer = NULL;
    engine_wind_down(e);
    engine_abandon_requests(e);
    senders_flush(&e->senders);
    while (!move_jobs_on(e) || !scheduler_is_idle(&e->scheduler)) {
        commits_poll(&e->commits);
        if (e->shared.journal.gathered_bytes > 0)
            commits_turn(&e->commits, clock_ms());
        usleep(STOP_POLL_US);
    }
}

void engine_destroy(engine *e) {
    if (e == NULL)
        return;
    await_jobs(e);
    scheduler_stop(&e->scheduler);
    senders_abandon(&e->senders);
    journal_stop(&e->shared.journal);
    transfers_fini(&e->transfers);
    expiry_fini(&e->expiry);
    catalog_fini(&e->catalog);
    counting_fini(&e->counting);
    budget_fini(&e->shared.budget);
    free(e);
}

static bool declare(call *c) {
    const model *m = c->entry->model;
    if (!call_check_direct(c, true) || lifecycle_create(c, c->job->context))
        return true;
    if (m == NULL)
        return fail_at(c->fault, "the model %s: ", QUOTE(entry_name(c->entry)));
    log_line(LOG_CAUTION,
             "the model %s keeps algorithm %s and lambda %g, whatever the flags or the file say: %s",
             QUOTE(entry_name(c->entry)), m->settings.learner->name, m->settings.lambda, c->fault->message);
    return true;
}

bool engine_declare(engine *e, span model, const object *settings, fault *f) {
    entry *named = catalog_acquire(&e->catalog, model);
    if (named == NULL)
        return fail_memory(f);
    job *j = scheduler_errand(named, declare, (void *)settings);
    bool ok = j != NULL || fail_memory(f);
    if (ok) {
        const object *shadowed = object_get(settings, setting_shadows.name);
        if (shadowed != NULL && shadowed->type == MSGPACK_OBJECT_STR)
            j->shadowed = catalog_join(&e->catalog, named, object_span(shadowed), &j->is_joining_busy);
        scheduler_run_here(&e->scheduler, j);
        ok = j->ok;
        if (!ok)
            *f = j->fault;
    }
    move_jobs_on(e);
    catalog_release(&e->catalog, named);
    return ok;
}

static job *job_for(engine *e, request *r) {
    route way = route_message(r->message, &r->grant, r->pushed);
    job *j = job_create(dispatch);
    if (j == NULL)
        return NULL;
    j->entry = catalog_acquire(&e->catalog, way.model);
    if (j->entry == NULL) {
        job_destroy(j);
        return NULL;
    }
    j->source = r->pushed ? FROM_PUSH : FROM_REQUEST;
    j->message = r->message;
    j->grant = &r->grant;
    j->routed = way.operation;
    j->shadowed_name = way.shadowed;
    j->only_reads = way.only_reads;
    j->is_checked = way.is_checked;
    j->request = r;
    j->submitted_ns = r->pushed ? 0 : clock_ns();
    return j;
}

void engine_submit(engine *e, request *r) {
    job *j = job_for(e, r);
    if (j != NULL && senders_submit(&e->senders, j)) {
        move_jobs_on(e);
        return;
    }
    if (j != NULL)
        end_job(e, j);
    if (r->pushed)
        engine_reject(e, &(fault){FAULT_OUT_OF_MEMORY, "out of memory"});
    else
        engine_count_dropped_reply(e);
    r->answer(r, NULL);
}

bool engine_accepts(const engine *e, bool pushed) {
    if (!pushed)
        return senders_accept_requests(&e->senders);
    return e->shared.journal.gathered_bytes < PUSH_BACKLOG_BYTES && senders_accept_pushes(&e->senders);
}

void engine_reject(engine *e, const fault *f) {
    e->shared.default_entry->rejected++;
    counting_log_rejection(&e->counting, NULL, f);
}

static int64_t earlier(int64_t a_ms, int64_t b_ms) {
    return a_ms < b_ms ? a_ms : b_ms;
}

int64_t engine_turn(engine *e) {
    if (commits_poll(&e->commits))
        senders_flush(&e->senders);
    move_jobs_on(e);
    int64_t now_ms = clock_ms();
    int64_t next_ms = transfers_expire(&e->transfers, now_ms);
    if (e->winding_down)
        commits_hurry(&e->commits);
    else
        next_ms = earlier(next_ms, expiry_turn(&e->expiry, now_ms));
    next_ms = earlier(next_ms, checkpoints_turn(&e->checkpoints, now_ms));
    next_ms = earlier(next_ms, commits_turn(&e->commits, now_ms));
    next_ms = earlier(next_ms, senders_deadline_ms(&e->senders, now_ms));
    if (!TAILQ_EMPTY(&e->scheduler.finished) || !TAILQ_EMPTY(&e->senders.able))
        return 0;
    return next_ms > now_ms ? next_ms - now_ms : 0;
}

void engine_wind_down(engine *e) {
    e->winding_down = true;
}

void engine_abandon_requests(engine *e) {
    e->shared.abandons_requests = true;
    checkpoints_want_all(&e->checkpoints);
}

bool engine_is_settled(const engine *e) {
    if (!scheduler_is_idle(&e->scheduler) || !senders_are_answered(&e->senders))
        return false;
    return commits_are_settled(&e->commits) && checkpoints_are_settled(&e->checkpoints);
}

const fault *engine_failure(const engine *e) {
    if (e->shared.has_failed)
        return &e->shared.failure;
    return e->shared.journal.failed ? &e->shared.journal.fault : NULL;
}
