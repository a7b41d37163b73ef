#include "daemon/engine/catalog/catalog.h"

/* The sorted list gets room for every entry at once, so that a model can always be listed. */
static entry *add_entry(catalog *all, span name) {
    if (!buffer_reserve(&all->sorted, (dict_count(&all->entries) + 1) * sizeof(entry *) - all->sorted.size))
        return NULL;
    entry *e = dict_add(&all->entries, name, sizeof *e);
    if (e == NULL)
        return NULL;
    e->memory = e->key_memory = account_for_model(all->budget);
    e->summary = entry_summarise(e, false);
    queue_init(&e->queue);
    return e;
}

entry *catalog_acquire(catalog *all, span name) {
    entry *e = dict_find(&all->entries, name);
    if (e == NULL)
        e = add_entry(all, name);
    if (e != NULL)
        e->references++;
    return e;
}

static void remove_entry(catalog *all, entry *e) {
    model_destroy(entry_detach_model(e));
    feedback_destroy(e->feedback);
    account_set(&e->memory, 0);
    account_set(&e->key_memory, 0);
    dict_fini(&e->ledger.points);
    buffer_fini(&e->alarms);
    dict_remove(&all->entries, e);
}

/* Returns the queue's owner, whose reference is then the caller's to release. */
static entry *leave_shared_queue(entry *e) {
    entry *owner = e->queue_owner;
    if (owner != NULL)
        owner->queue_sharers--;
    e->queue_owner = NULL;
    return owner;
}

void catalog_release(catalog *all, entry *e) {
    while (e != NULL && --e->references == 0 && !e->summary.is_shadow) {
        entry *owner = leave_shared_queue(e);
        if (!e->summary.exists)
            remove_entry(all, e);
        e = owner;
    }
}

entry *catalog_rejoin(catalog *all, entry *e, span shadowed) {
    entry *owner = catalog_acquire(all, shadowed);
    if (owner == NULL)
        return NULL;
    catalog_release(all, leave_shared_queue(e));
    owner->queue_sharers++;
    return e->queue_owner = owner;
}

/* A dropped shadow keeps using its model's queue while anything refers to it, or until this is called. */
static void release_former_shadows(catalog *all, const entry *owner) {
    DICT_EACH (entry, other, &all->entries)
        if (other->queue_owner == owner && other->shadowed == NULL)
            catalog_release(all, leave_shared_queue(other));
}

/* An entry changes queues only while the one that it has is empty, so that its jobs keep their order. */
entry *catalog_join(catalog *all, entry *e, span shadowed, bool *is_busy) {
    entry *wanted = dict_find(&all->entries, shadowed);
    if (wanted == NULL || wanted == e)
        return NULL;
    if (e->queue_owner == wanted)
        return wanted;
    if (e->summary.is_shadow || e->summary.examples > 0)
        return NULL;
    *is_busy = entry_queue_owner(e)->at_workers > 0 || !LIST_EMPTY(&entry_queue_owner(e)->sender_queues);
    if (*is_busy)
        return NULL;
    if (e->queue_sharers > 0)
        release_former_shadows(all, e);
    return e->queue_sharers > 0 ? NULL : catalog_rejoin(all, e, shadowed);
}

void catalog_fini(catalog *all) {
    DICT_EACH (entry, e, &all->entries)
        remove_entry(all, e);
    buffer_fini(&all->sorted);
    all->examples = 0;
}

entry *catalog_find(const catalog *all, span name) {
    entry *e = dict_find(&all->entries, name);
    return e != NULL && e->summary.exists ? e : NULL;
}

static bool is_before(span a, span b) {
    int order = memcmp(a.data, b.data, size_min(a.size, b.size));
    return order < 0 || (order == 0 && a.size < b.size);
}

size_t catalog_search(const catalog *all, span name) {
    size_t low = 0;
    size_t high = catalog_count(all);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (is_before(entry_name(catalog_at(all, middle)), name))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void set_listed(catalog *all, entry *e, bool listed) {
    size_t index = catalog_search(all, entry_name(e));
    entry **slot = BUFFER_ITEMS(&all->sorted, entry *) + index;
    size_t from_here = catalog_count(all) - index;
    if (listed) {
        memmove(slot + 1, slot, from_here * sizeof(entry *));
        *slot = e;
        all->sorted.size += sizeof(entry *);
    } else {
        memmove(slot, slot + 1, (from_here - 1) * sizeof(entry *));
        all->sorted.size -= sizeof(entry *);
    }
}

void catalog_update(catalog *all, entry *e, const summary *now) {
    if (now->exists != e->summary.exists)
        set_listed(all, e, now->exists);
    recent_figures earlier = e->summary.exists ? e->summary.recent : (recent_figures){0};
    all->examples += now->examples - e->summary.examples;
    e->summary = *now;
    if (!now->has_recent)
        e->summary.recent = earlier;
}

const summary *catalog_summary(entry *e) {
    if (!e->summary.has_recent && entry_queue_owner(e)->at_workers == 0 && e->model != NULL) {
        e->summary.recent = e->model->estimator.task->recent(&e->model->estimator);
        e->summary.has_recent = true;
    }
    return &e->summary;
}

static bool is_reached(const entry *e, const grant *g) {
    return grant_reaches(g, entry_name(e), catalog_shadowed_name(e));
}

void catalog_pack_names(const catalog *all, const grant *g, buffer *out) {
    size_t count = 0;
    for (size_t i = 0; i < catalog_count(all); i++)
        count += is_reached(catalog_at(all, i), g);
    pack_array(out, count);
    for (size_t i = 0; i < catalog_count(all); i++)
        if (is_reached(catalog_at(all, i), g))
            pack_text(out, entry_name(catalog_at(all, i)));
}
