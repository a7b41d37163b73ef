/* The names that have a model or a job, for the loop alone. */
#pragma once

#include "daemon/engine/catalog/entry.h"

typedef struct {
    budget *budget;
    dict entries;
    buffer sorted;     /* of entry *: those with a model, in the order of their names */
    uint64_t examples; /* that those have learned */
} catalog;

/* Finds or adds an entry, which stays until catalog_release() at least. NULL without memory. */
entry *catalog_acquire(catalog *all, span name);
void catalog_release(catalog *all, entry *e);
/* Lets an entry that is to be a shadow of that name use the other's queue, and returns the other. NULL if it
 * cannot be its shadow, or with `is_busy` if it cannot yet. The entry goes back to its own queue once it is
 * no shadow and has no job. */
entry *catalog_join(catalog *all, entry *e, span shadowed, bool *is_busy);
/* The same for a shadow that has been loaded, whose model may have been dropped. NULL without memory. */
entry *catalog_rejoin(catalog *all, entry *e, span shadowed);
/* Takes note of how a job left the model. */
void catalog_update(catalog *all, entry *e, const summary *now);
void catalog_fini(catalog *all);

/* NULL unless the name has a model. */
entry *catalog_find(const catalog *all, span name);
/* The index of the first model whose name is not before `name`. */
size_t catalog_search(const catalog *all, span name);
/* With the recent figures as fresh as they can be had. */
const summary *catalog_summary(entry *e);
/* Of those that the grant reaches. */
void catalog_pack_names(const catalog *all, const grant *g, buffer *out);

/* Empty unless the entry is a shadow. */
static inline span catalog_shadowed_name(const entry *e) {
    return e->summary.is_shadow && e->queue_owner != NULL ? entry_name(e->queue_owner) : span_of("");
}

static inline size_t catalog_count(const catalog *all) {
    return BUFFER_COUNT(&all->sorted, entry *);
}

static inline entry *catalog_at(const catalog *all, size_t index) {
    return BUFFER_ITEMS(&all->sorted, entry *)[index];
}
