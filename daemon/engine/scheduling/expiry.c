/* Lets waiting keys and idle producers expire. The models that have keys are kept in a heap by their next
 * expiry, so the timer looks only at those that are due. All of this is for the loop. */
#include "daemon/engine/scheduling/background.h"

#include "daemon/engine/lifecycle/lifecycle.h"
#include "proto/base/clock.h"

enum {
    /* Keys go by the wall clock, which can jump, so it is looked at this often while there are any. */
    LOOK_MS = 100,
    SET_BACK_MS = 1000,
    JOBS_A_TURN = 4,
    STEPS_A_JOB = 16, /* the rest is left to another job, so that requests get their turn */
    WORK_PER_PRODUCER = 32,
    /* Not at once after a start: producers that waited for the daemon get in first. */
    PRODUCER_LOOK_MS = 600000,
};

static size_t heap_count(const expiry *all) {
    return BUFFER_COUNT(&all->heap, entry *);
}

/* Slots count from 1, so that the children of slot n are 2n and 2n + 1. */
static entry *heap_at(const expiry *all, size_t slot) {
    return BUFFER_ITEMS(&all->heap, entry *)[slot - 1];
}

static void heap_put(expiry *all, size_t slot, entry *e) {
    BUFFER_ITEMS(&all->heap, entry *)[slot - 1] = e;
    e->heap_slot = slot;
}

/* Moves an entry up or down from a free slot to where it belongs. */
static void heap_settle(expiry *all, size_t slot, entry *e) {
    for (; slot > 1 && heap_at(all, slot / 2)->heap_time_ms > e->heap_time_ms; slot /= 2)
        heap_put(all, slot, heap_at(all, slot / 2));
    for (size_t child = 2 * slot; child <= heap_count(all); slot = child, child *= 2) {
        if (child < heap_count(all) &&
            heap_at(all, child + 1)->heap_time_ms < heap_at(all, child)->heap_time_ms)
            child++;
        if (heap_at(all, child)->heap_time_ms >= e->heap_time_ms)
            break;
        heap_put(all, slot, heap_at(all, child));
    }
    heap_put(all, slot, e);
}

static void heap_remove(expiry *all, entry *e) {
    entry *last = heap_at(all, heap_count(all));
    all->heap.size -= sizeof(entry *);
    if (last != e)
        heap_settle(all, e->heap_slot, last);
    e->heap_slot = 0;
}

void expiry_init(expiry *all, scheduler *s, const catalog *models) {
    /* As if the clock had been set back, which it may have been while the daemon was down. */
    *all = (expiry){s, models, .last_wall_ms = INT64_MAX,
                    .next_producer_look_ms = clock_ms() + PRODUCER_LOOK_MS};
}

void expiry_fini(expiry *all) {
    buffer_fini(&all->heap);
}

/* Without the memory for a slot, the model's next job tries again. */
void expiry_note(expiry *all, entry *e) {
    int64_t time_ms = e->is_expiring ? INT64_MAX : e->summary.next_expiry_ms;
    if (time_ms == INT64_MAX) {
        if (e->heap_slot != 0)
            heap_remove(all, e);
        return;
    }
    if (e->heap_slot == 0 && buffer_append(&all->heap, &e, sizeof(entry *)))
        e->heap_slot = heap_count(all);
    e->heap_time_ms = time_ms;
    if (e->heap_slot != 0)
        heap_settle(all, e->heap_slot, e);
}

static bool expire_models_keys(call *c) {
    if (c->entry->model == NULL || c->entry->feedback == NULL)
        return true;
    return shadow_group_needs_worker(c) && keys_catch_up(c, STEPS_A_JOB);
}

static void after_expiry(job *j) {
    expiry *all = j->context;
    j->entry->is_expiring = false;
    expiry_note(all, j->entry);
    if (j->summary.next_expiry_ms <= all->last_wall_ms)
        all->next_look_ms = 0;
}

/* Returns whether more keys are due. */
static bool expire_keys(expiry *all) {
    int64_t wall_ms = wall_clock_ms();
    if (wall_ms < all->last_wall_ms - SET_BACK_MS)
        for (size_t slot = 1; slot <= heap_count(all); slot++)
            heap_at(all, slot)->heap_time_ms = 0;
    all->last_wall_ms = wall_ms;
    for (size_t started = 0; heap_count(all) > 0 && heap_at(all, 1)->heap_time_ms <= wall_ms; started++) {
        entry *e = heap_at(all, 1);
        job *j =
            started < JOBS_A_TURN ? scheduler_internal_job(e, expire_models_keys, after_expiry, all) : NULL;
        if (j == NULL)
            return true;
        heap_remove(all, e);
        e->is_expiring = true;
        scheduler_run(all->scheduler, j, false);
    }
    return false;
}

static bool expire_models_producers(call *c) {
    model *m = c->entry->model;
    if (m == NULL)
        return true;
    if (!pace_allows(&c->pace, dict_count(&m->producers.by_name) * WORK_PER_PRODUCER, c->fault))
        return false;
    if (producers_expire(&m->producers, time(NULL)))
        call_changed(c);
    return true;
}

static void expire_producers(expiry *all) {
    int64_t now_s = time(NULL);
    for (size_t i = 0; i < catalog_count(all->catalog); i++) {
        entry *e = catalog_at(all->catalog, i);
        const summary *s = &e->summary;
        bool has_idle = s->earliest_producer_s != 0 && now_s - s->earliest_producer_s > PRODUCER_IDLE_S;
        bool is_due = has_idle || s->has_many_producers || s->latest_producer_s > now_s;
        job *j = is_due ? scheduler_internal_job(e, expire_models_producers, NULL, NULL) : NULL;
        if (j != NULL)
            scheduler_run(all->scheduler, j, false);
    }
}

int64_t expiry_turn(expiry *all, int64_t now_ms) {
    if (now_ms >= all->next_producer_look_ms) {
        all->next_producer_look_ms = now_ms + PRODUCER_LOOK_MS;
        expire_producers(all);
    }
    if (heap_count(all) > 0 && now_ms >= all->next_look_ms)
        all->next_look_ms = expire_keys(all) ? now_ms : now_ms + LOOK_MS;
    return heap_count(all) > 0 ? all->next_look_ms : all->next_producer_look_ms;
}
