/* Saving, deleting and reading a model's restore points. These run between messages. */
#include "daemon/engine/durability/durability.h"

#include "daemon/engine/catalog/shadow_group.h"
#include "daemon/migrations/migrations.h"
#include "proto/base/clock.h"

enum {
    FEWEST_EXAMPLES_TO_SAVE = 64,
    /* A new load gets a point of its own once the model has grown by this share since the last. */
    LOAD_GROWTH_DIVISOR = 16,
    /* Acknowledgements wait for a point, so one that comes before its ten minutes may write only so much. */
    EARLY_BYTES = 256 << 10,
    EARLY_BYTES_PER_MS = 10 << 10,
};

/* An alarm may name another point now. */
static void note_other_points(entry *e) {
    if (e->may_have_alarms)
        e->alarms_changed = true;
}

static bool save_alone(call *c, span tag, int64_t now_s, uint64_t marks) {
    entry *e = c->entry;
    if (!recording_end_log(c))
        return false;
    const model *m = e->model;
    point now = {e->ledger.first, e->ledger.last, now_s, model_place(m), marks};
    if (has_alarm_from_learning(e))
        now.marks |= POINT_DURING_ALARM;
    if (drift_has_doubts(&m->estimator.drift))
        now.marks |= POINT_ERROR_RISING;
    if (lineage_is_as_exported(&m->lineage, model_examples(m)))
        now.marks |= POINT_AS_EXPORTED;
    note_other_points(e);
    return ledger_save(&e->ledger, &c->shared->journal, entry_name(e), tag, now, c->fault);
}

/* A shadow that cannot be saved goes without the point, and the call still succeeds. */
bool saving_save(call *c, span tag, int64_t now_s, uint64_t marks) {
    entry *e = c->entry;
    if (e->shadow_count == 0)
        return save_alone(c, tag, now_s, marks);
    if (!call_needs_worker(c))
        return false;
    shared_commit commit = shared_commit_begin(c);
    bool ok = save_alone(c, tag, now_s, marks);
    for (size_t i = 0; ok && i < e->shadow_count; i++) {
        c->entry = e->shadows[i];
        save_alone(c, tag, now_s, marks);
    }
    c->entry = e;
    shared_commit_end(c, &commit);
    return ok;
}

static bool delete_alone(const call *c, entry *e, point *p) {
    note_other_points(e);
    return ledger_unsave(&e->ledger, &c->shared->journal, entry_name(e), p, c->fault);
}

bool saving_delete_shadow_points(call *c, const point *p) {
    for (size_t i = 0; i < c->entry->shadow_count; i++) {
        entry *shadow = c->entry->shadows[i];
        point *own = points_find_saved_with(&shadow->ledger.points, p);
        if (own != NULL && !delete_alone(c, shadow, own))
            return false;
    }
    return true;
}

bool saving_delete(call *c, point *p) {
    return saving_delete_shadow_points(c, p) && delete_alone(c, c->entry, p);
}

static bool has_outgrown_its_point(const entry *e, bool begins_load) {
    uint64_t growth = begins_load ? e->saved_examples / LOAD_GROWTH_DIVISOR : e->saved_examples;
    return model_examples(e->model) >= size_max(e->saved_examples + growth, FEWEST_EXAMPLES_TO_SAVE);
}

/* A young model changes much within ten minutes, so it also gets a point each time that it has doubled. */
static bool is_due_early(entry *e, bool begins_load) {
    if (!has_outgrown_its_point(e, begins_load))
        return false;
    const point *latest = safe_point_latest(e);
    if (latest != NULL)
        e->saved_examples = size_max(e->saved_examples, latest->place.examples);
    if (e->may_have_alarms && has_alarm_from_learning(e)) /* no alarm would name a point from now */
        e->saved_examples = model_examples(e->model);
    if (!has_outgrown_its_point(e, begins_load))
        return false;
    size_t rested_ms = (stopwatch_ns() - e->saved_ns) / 1000000;
    return change_log_checkpoint_bytes(&e->log) <= EARLY_BYTES + EARLY_BYTES_PER_MS * rested_ms;
}

static void thin_out(call *c) {
    scoped_buffer alarms = {0};
    entry_list_alarms(c->entry, &alarms);
    const point *named = safe_point_before(c->entry, &alarms);
    for (point *spare; (spare = points_find_spare(&c->entry->ledger.points, named)) != NULL;)
        if (!saving_delete(c, spare))
            return;
}

/* Without the memory for a point, learning goes on. */
bool saving_save_if_due(call *c, int64_t now_s, bool begins_load) {
    entry *e = c->entry;
    if (!c->shared->durable || (e->point_period == now_s / POINT_PERIOD_S && !is_due_early(e, begins_load)))
        return true;
    point_tag tag = points_automatic_tag(&e->ledger.points, now_s);
    bool is_saved = model_examples(e->model) > 0 &&
                    saving_save(c, span_of(tag.text), now_s, begins_load ? POINT_BEFORE_LOAD : 0);
    if (c->pace.declined)
        return false;
    e->point_period = now_s / POINT_PERIOD_S;
    e->saved_examples = model_examples(e->model);
    if (is_saved) {
        e->saved_ns = stopwatch_ns();
        thin_out(c);
    }
    return true;
}

/* The read goes through the journal, which alone may use the store, and so comes after all that was
 * submitted. */
static bool read_records(call *c, uint64_t first, uint64_t last, reading *into) {
    change *read = change_create(CHANGE_READ, entry_name(c->entry), span_of(""), c->fault);
    if (read == NULL)
        return false;
    buffer_clear(&into->run);
    into->done = false;
    read->chain = (chain){.first = first, .last = last};
    read->reading = into;
    journal_submit(&c->shared->journal, NULL, read);
    c->shared->journal.wake(c->shared->journal.context);
    while (!into->done)
        if (!pace_wait(&c->pace, c->fault))
            return false;
    if (!into->ok)
        *c->fault = into->fault;
    return into->ok;
}

/* A few records at a time, since a point's records can be several times the size of its model. */
model *saving_restore(call *c, const point *p) {
    replay r = {.resources = call_resources(c)};
    reading part = {0};
    bool ok = resources_take(r.resources, 2 * (size_t)READ_AT_ONCE_BYTES, c->fault);
    for (uint64_t next = p->first; ok && next <= p->last;) {
        ok = read_records(c, next, p->last, &part) && replay_run(&r, buffer_span(&part.run), c->fault);
        span run = buffer_span(&part.run);
        for (span record; span_take_sized(&run, &record);)
            next++;
    }
    buffer_fini(&part.run);
    model *m = replay_finish(&r, ok, c->fault);
    if (m != NULL) {
        migrate_lineage(&m->lineage, name_hash(entry_name(c->entry)), p);
        m->lineage.edition = (double)p->place.edition;
    }
    return m;
}
