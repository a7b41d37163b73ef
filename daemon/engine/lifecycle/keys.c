/* Joins a model's keys to the engine: to the clock, the budget, the store and the model's shadows. */
#include "daemon/engine/lifecycle/lifecycle.h"

#include "daemon/engine/durability/durability.h"
#include "proto/base/clock.h"

/* The loop never waits for the disk. */
static bool read_page(void *context, uint64_t position, buffer *bytes, uint64_t *last, fault *f) {
    call *c = context;
    const entry *owner = c->entry->shadowed ? c->entry->shadowed : c->entry;
    *last = position;
    if (pace_is_limited(&c->pace))
        return pace_decline(&c->pace, f);
    call_allow_reads(c, true);
    bool ok = store_find(c->shared->journal.store, entry_name(owner).data, SERIES_ROWS, last, bytes, f);
    call_allow_reads(c, false);
    return ok;
}

/* A row may leave memory only once its commit is done. */
static void note_rows_on_disk(entry *e, journal *j) {
    feedback *fb = e->feedback;
    if (!fb->log.is_kept || e->rows_commit > j->done_commit)
        return;
    fb->rows_on_disk = size_max(fb->rows_on_disk, e->submitted_rows);
    if (fb->rows_on_disk == fb->log.first_new || e->ledger.holdback.groups > 0)
        return;
    commit_wait submitted = {0};
    journal_await(j, NULL, &submitted);
    e->rows_commit = submitted.number;
    e->submitted_rows = fb->log.first_new;
    if (journal_has_done(j, &submitted))
        fb->rows_on_disk = e->submitted_rows;
}

/* A model that a stream feeds may still have keys from before. It must learn nothing from them, or it would
 * differ from its copies on other nodes. */
bool keys_begin(call *c, feedback_call *work) {
    entry *e = c->entry;
    if (!entry_ensure_keys(e, c->shared, c->fault))
        return false;
    note_rows_on_disk(e, &c->shared->journal);
    *work = (feedback_call){e->feedback,
                            e->model,
                            call_workspace(c),
                            &c->scratch->feedback,
                            &e->key_memory,
                            {read_page, c},
                            .learns = c->job->stream.name == NULL && !origin_is_set(&e->model->origin),
                            .now_ms = wall_clock_ms(),
                            .changes_before = e->feedback->changes,
                            .had_alarm = e->feedback->last_refusal_ms != 0};
    feedback_begin(work);
    return true;
}

static bool teach_shadow(call *c, void *taught) {
    return lessons_teach_shadow(taught, c->entry->model, call_workspace(c), c->fault);
}

void keys_end(call *c, const feedback_call *work) {
    feedback *fb = work->feedback;
    if (fb->changes != work->changes_before)
        call_changed(c);
    if (work->had_alarm != (fb->last_refusal_ms != 0))
        c->entry->alarms_changed = true;
    if (lessons_count(&work->scratch->lessons) > 0)
        for_each_shadow(c, teach_shadow, &work->scratch->lessons);
}

static bool may_learn(const feedback_call *work) {
    return work->learns &&
           (settings_silence(&work->model->settings) != NULL || feedback_held(work->feedback) > 0);
}

bool keys_catch_up(call *c, size_t most_steps) {
    for (size_t step = 0; step < most_steps; step++) {
        feedback_call work;
        if (!keys_begin(c, &work))
            return true;
        int64_t wall_ms = wall_clock_ms();
        bool is_due = feedback_next_due_ms(work.feedback, &work.model->settings) <= wall_ms;
        /* Only the first step may run on the loop. */
        bool goes_on = is_due && (step == 0 || call_needs_worker(c)) && recording_wait_for_disk(c) &&
                       (!may_learn(&work) || saving_save_if_due(c, wall_ms / 1000, false));
        if (goes_on && !feedback_advance(&work, c->fault) && !c->pace.declined) {
            fault_prefix(c->fault, "keys could not be learned: ");
            call_reject(c);
        }
        keys_end(c, &work);
        if (!goes_on || c->pace.declined)
            break;
    }
    return !c->pace.declined;
}
