/* Filling the engine from its state folder: at the start, and again when the disk has filled up.
 *
 * A commit that finds no room leaves the models ahead of the disk, and they cannot unlearn. So all that
 * waited for it is refused, and the models are loaded again, as after a crash. The engine then answers reads,
 * and takes the writes that make room, until the journal finds that there is some. */

#include "daemon/base/log.h"
#include "daemon/engine/durability/durability.h"
#include "daemon/engine/lifecycle/lifecycle.h"
#include "daemon/engine/state.h"
#include "proto/base/clock.h"

/* If writes keep filling the disk at once, loading takes no more than about this share of the time. */
enum { REST_PER_LOADING = 10 };
/* For this long, writes resume only with room for twice the lost commit, which is likely to be sent again. */
enum { EXTRA_ROOM_MS = 5000 };

/* A value in the engine's `declared`. */
typedef struct {
    const object *settings;
} declared_model;

bool loading_load(engine *e, size_t lost_bytes, fault *f) {
    shared_state *shared = &e->shared;
    int64_t began_ms = clock_ms();
    checkpoints_init(&e->checkpoints, &e->scheduler);
    expiry_init(&e->expiry, &e->scheduler, &e->catalog);
    shared->default_entry = catalog_acquire(&e->catalog, span_of(DEFAULT_MODEL));
    if (shared->default_entry == NULL || catalog_acquire(&e->catalog, span_of("")) == NULL)
        return fail_memory(f);
    store *opened = recover(shared->state_folder, &e->catalog, shared, e->parts.follower, f);
    if (opened == NULL)
        return false;
    for (size_t i = 0; i < catalog_count(&e->catalog); i++) {
        expiry_note(&e->expiry, catalog_at(&e->catalog, i));
        checkpoints_note(&e->checkpoints, catalog_at(&e->catalog, i));
    }
    if (lost_bytes == 0) /* otherwise they might fill the disk again as soon as it has a little room */
        checkpoints_hurry(&e->checkpoints);
    shared->journal = (journal){opened, &shared->budget, e->scheduler.wake, e->scheduler.context};
    room_wanted wanted = {2 * lost_bytes, clock_ms() + REST_PER_LOADING * (clock_ms() - began_ms),
                          clock_ms() + EXTRA_ROOM_MS};
    if (!journal_start(&shared->journal, wanted, f))
        return false;
    for (size_t i = 0; i < catalog_count(&e->catalog); i++) {
        commits_note_summary(&e->commits, catalog_at(&e->catalog, i)); /* a migration may have changed it */
        alarm_checks_note(&e->alarms, catalog_at(&e->catalog, i));
    }
    return true;
}

static bool declare(call *c) {
    const model *m = c->entry->model;
    if (!call_check_not_fed(c, true) || create_model(c, c->job->context))
        return true;
    if (m == NULL)
        return fail_at(c->fault, "the model %s: ", QUOTE(entry_name(c->entry)));
    log_line(LOG_CAUTION,
             "the model %s keeps algorithm %s and lambda %g, whatever the flags or the file say: %s",
             QUOTE(entry_name(c->entry)), m->settings.algorithm->name, m->settings.lambda, c->fault->message);
    return true;
}

bool loading_declare(engine *e, span model, const object *settings, fault *f) {
    declared_model *kept = dict_ensure(&e->declared, model, sizeof *kept);
    entry *named = kept ? catalog_acquire(&e->catalog, model) : NULL;
    if (named == NULL)
        return fail_memory(f);
    kept->settings = settings;
    job *j = scheduler_internal_job(named, declare, NULL, (void *)settings);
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
    job_flow_advance(e);
    catalog_release(&e->catalog, named);
    return ok;
}

/* Observers see a reload as every model being dropped and created again. */
static void notify_reload(engine *e, bool are_loaded) {
    const summary none = {0};
    for (size_t i = 0; i < catalog_count(&e->catalog); i++) {
        const entry *about = catalog_at(&e->catalog, i);
        for (observer *o = e->observer; o != NULL; o = o->next)
            o->changed(o, entry_name(about), are_loaded ? &none : &about->summary,
                       are_loaded ? &about->summary : &none);
    }
}

static void unload(engine *e) {
    notify_reload(e, false);
    journal_stop(&e->shared.journal);
    e->shared.journal = (journal){0};
    commits_restart(&e->commits);
    expiry_fini(&e->expiry);
    catalog_fini(&e->catalog);
    e->shared.model_count = 0;
    if (e->parts.follower != NULL)
        e->parts.follower->forget(e->parts.follower);
}

bool loading_reload(engine *e, fault *f) {
    log_line(LOG_FAILURE, "%s; going back to what is on disk", e->shared.journal.fault.message);
    job_flow_drain(e);
    size_t lost_bytes = e->shared.journal.lost_bytes;
    unload(e);
    if (!loading_load(e, lost_bytes, f))
        return false;
    notify_reload(e, true);
    DICT_EACH (declared_model, d, &e->declared)
        if (catalog_find(&e->catalog, dict_key(d)) == NULL &&
            !loading_declare(e, dict_key(d), d->settings, f))
            log_line(LOG_CAUTION, "%s", f->message);
    return true;
}
