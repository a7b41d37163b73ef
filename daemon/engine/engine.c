/* Creating and destroying the engine, and what it does in each turn of the loop. */
#include "daemon/engine/engine.h"

#include "daemon/base/log.h"
#include "daemon/engine/state.h"
#include "proto/base/clock.h"

/* When the disk falls behind, pushes wait first. */
enum { PUSH_BACKLOG_BYTES = 32 << 20 };

engine *engine_create(const engine_options *o, fault *f) {
    engine *e = calloc(1, sizeof *e);
    if (e == NULL)
        return no_object(fail_memory(f));
    budget_init(&e->shared.budget, o->max_memory_bytes);
    e->shared.state_folder = o->state_folder;
    e->shared.durable = o->state_folder != NULL;
    e->shared.default_settings = o->default_settings;
    e->catalog.budget = e->transfers.budget = &e->shared.budget;
    e->scheduler = (scheduler){&e->shared, o->follower, o->wake, o->context};
    e->parts = (loop_parts){&e->catalog, &e->scheduler, &e->transfers, o->follower};
    e->observer = o->observer;
    job_flow_init(e);
    commits_init(&e->commits, &e->scheduler);
    if (scheduler_start(&e->scheduler, o->threads, f) && loading_load(e, 0, f))
        return e;
    engine_destroy(e);
    return NULL;
}

void engine_destroy(engine *e) {
    if (e == NULL)
        return;
    e->observer = NULL;
    engine_wind_down(e);
    engine_abandon_requests(e);
    job_flow_drain(e);
    scheduler_stop(&e->scheduler);
    senders_abandon(&e->senders);
    journal_stop(&e->shared.journal);
    transfers_fini(&e->transfers);
    expiry_fini(&e->expiry);
    catalog_fini(&e->catalog);
    dict_fini(&e->declared);

    budget_fini(&e->shared.budget);
    free(e);
}

bool engine_declare(engine *e, span model, const object *settings, fault *f) {
    return loading_declare(e, model, settings, f);
}

void engine_submit(engine *e, request *r) {
    if (job_flow_submit(e, r))
        return;
    if (r->pushed)
        engine_reject(e, &(fault){FAULT_OUT_OF_MEMORY, "out of memory"});
    else
        engine_count_dropped_reply(e);
    r->answer(r, NULL);
}

bool engine_accepts(const engine *e, bool pushed) {
    if (!pushed)
        return senders_accept_requests(&e->senders);
    if (journal_is_full(&e->shared.journal))
        return false;
    return e->shared.journal.gathered_bytes < PUSH_BACKLOG_BYTES && senders_accept_pushes(&e->senders);
}

void engine_reject(engine *e, const fault *f) {
    e->shared.default_entry->rejected++;
    counting_log_rejection(&e->counting, NULL, f);
}

void engine_count_dropped_reply(engine *e) {
    e->shared.dropped_replies++;
}

void engine_count_refusal(engine *e, fault_code code) {
    e->counting.refusals[code]++;
}

static int64_t earlier(int64_t a_ms, int64_t b_ms) {
    return a_ms < b_ms ? a_ms : b_ms;
}

/* While the disk is full, the engine starts no changes or records by itself. */
static void review_disk(engine *e) {
    const journal *commits = &e->shared.journal;
    if (commits->has_lost && !e->shared.has_failed)
        e->shared.has_failed = !loading_reload(e, &e->shared.failure);
    if (e->is_paused == commits->lacks_room)
        return;
    e->is_paused = !e->is_paused;
    if (e->is_paused) {
        log_line(LOG_FAILURE,
                 "the disk is full: predictions go on, and writes are refused until it has room");
        return;
    }
    log_line(LOG_NEWS, "the disk has room again, and writes go on");
    commits_hurry(&e->commits);
}

int64_t engine_turn(engine *e) {
    review_disk(e);
    if (e->shared.has_failed)
        return 0;
    if (commits_poll(&e->commits))
        senders_flush(&e->senders);
    job_flow_advance(e);
    int64_t now_ms = clock_ms();
    int64_t next_ms = transfers_expire(&e->transfers, now_ms);
    if (e->winding_down)
        commits_hurry(&e->commits);
    else if (!e->is_paused)
        next_ms = earlier(next_ms, expiry_turn(&e->expiry, now_ms));
    if (!e->is_paused)
        next_ms = earlier(next_ms, checkpoints_turn(&e->checkpoints, now_ms));
    next_ms = earlier(next_ms, commits_turn(&e->commits, now_ms));
    next_ms = earlier(next_ms, senders_deadline_ms(&e->senders, now_ms));
    if (!TAILQ_EMPTY(&e->scheduler.finished) || !TAILQ_EMPTY(&e->senders.ready))
        return 0;
    return next_ms > now_ms ? earlier(next_ms - now_ms, INT32_MAX) : 0;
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
    return e->is_paused || (commits_are_settled(&e->commits) && checkpoints_are_settled(&e->checkpoints));
}

const fault *engine_failure(const engine *e) {
    if (e->shared.has_failed)
        return &e->shared.failure;
    return e->shared.journal.failed ? &e->shared.journal.fault : NULL;
}
