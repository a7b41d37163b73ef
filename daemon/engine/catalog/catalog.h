/* The names that have a model or a job, for the loop alone. */
#pragma once

#include "daemon/engine/catalog/entry.h"

typedef struct {
    budget *budget;
    dict entries;
    buffer sorted;     /* of entry *: those with a model, in the order of their names */
    uint64_t examples; /* learned by all the models */
} catalog;

/* Finds or adds an entry, which stays until catalog_release() at least. NULL without memory. */
entry *catalog_acquire(catalog *all, span name);
void catalog_release(catalog *all, entry *e);
/* Moves a future shadow to the queue of its primary, `shadowed`, and returns the primary. NULL if it cannot
 * shadow that model; `is_busy` is set if it can later. The entry returns to its own queue once it is not a
 * shadow and has no job. */
entry *catalog_join(catalog *all, entry *e, span shadowed, bool *is_busy);
/* The same for a shadow that has been loaded, whose model may have been dropped. NULL without memory. */
entry *catalog_rejoin(catalog *all, entry *e, span shadowed);
/* Stores the summary that a job left of the entry's model. */
void catalog_update(catalog *all, entry *e, const summary *now);
void catalog_fini(catalog *all);

/* NULL unless the name has a model. */
entry *catalog_find(const catalog *all, span name);
/* The index of the first model whose name is not before `name`. */
size_t catalog_search(const catalog *all, span name);
/* The entry's summary, with its recent figures updated if that is possible now. */
const summary *catalog_summary(entry *e);
/* Lists the models that the grant allows. */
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
