/* A job's way through the loop's parts.
 *
 * A request is routed to an entry of the catalog, and becomes a job. senders.c says when the job may start,
 * and scheduler.c on which thread. Wherever it ran, it comes back to the loop with a summary of its model,
 * and each part then learns what it needs from that: the catalog, the commits and checkpoints, the expiry
 * and the observer. So the loop never has to look at a model that a worker has. Last, senders.c lets the
 * reply go. */
#include "daemon/engine/state.h"

#include "daemon/base/log.h"
#include "daemon/engine/ops/handlers.h"
#include "daemon/engine/publishing/rendering.h"
#include "proto/base/clock.h"

#include <unistd.h>

enum { TURN_NS = 500000, STOP_POLL_US = 500 };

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
    if (with_reply && journal_has_lost(&e->shared.journal, &j->commit)) {
        (void)fail_disk_full(&j->fault);
        e->counting.refusals[j->fault.code] += !j->refused;
        reply_fail(&j->reply, &j->fault);
    }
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

static void notify_alarm_observers(void *context, const entry *about) {
    const engine *e = context;
    for (observer *o = e->observer; o != NULL; o = o->next)
        o->alarmed(o, entry_name(about));
}

static void hand_to_observer(const engine *e, job *j) {
    bool is_delta = j->run == deltas_render;
    if (e->observer == NULL || (!is_delta && j->run != snapshots_render))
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
    for (size_t i = 0; i < j->member_count; i++)
        take_summary(e, j->members[i].entry, &j->members[i].summary);
    if (j->temporary.budget != NULL)
        account_set(&j->temporary, 0);
    if (j->finish != NULL)
        j->finish(j);
    commits_note(&e->commits, j, senders_bytes_behind(j));
    if (j->has_summary)
        commits_note_summary(&e->commits, j->entry);
    alarm_checks_note(&e->alarms, j->entry);
    for (size_t i = 0; i < j->member_count; i++) {
        commits_note_summary(&e->commits, j->members[i].entry);
        alarm_checks_note(&e->alarms, j->members[i].entry);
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

void job_flow_init(engine *e) {
    e->senders =
        (senders){&e->scheduler, begin_job, answer_job, e, .ready = TAILQ_HEAD_INITIALIZER(e->senders.ready)};
    e->alarms = (alarm_checks){&e->scheduler, notify_alarm_observers, e};
}

bool job_flow_advance(engine *e) {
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

/* Once the journal has failed, replies that wait for it never leave. */
void job_flow_drain(engine *e) {
    const journal *commits = &e->shared.journal;
    for (;; usleep(STOP_POLL_US)) {
        commits_poll(&e->commits);
        senders_flush(&e->senders);
        bool is_idle = job_flow_advance(e) && scheduler_is_idle(&e->scheduler);
        if (is_idle && (senders_are_answered(&e->senders) || !commits->has_lost || commits->failed))
            return;
        if (commits->has_lost)
            commits_hurry(&e->commits);
        if (commits->has_lost || commits->gathered_bytes > 0)
            commits_turn(&e->commits, clock_ms());
    }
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

bool job_flow_submit(engine *e, request *r) {
    job *j = job_for(e, r);
    if (j != NULL && senders_submit(&e->senders, j)) {
        job_flow_advance(e);
        return true;
    }
    if (j != NULL)
        end_job(e, j);
    return false;
}
