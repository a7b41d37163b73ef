/* What the engine shows of its models and of itself, for publishing and metrics. */
#include "daemon/engine/engine.h"
#include "daemon/engine/publishing/rendering.h"
#include "daemon/engine/state.h"

size_t engine_model_count(const engine *e) {
    return catalog_count(&e->catalog);
}

size_t engine_search_models(const engine *e, span name) {
    return catalog_search(&e->catalog, name);
}

span engine_model_name(const engine *e, size_t index) {
    return entry_name(catalog_at(&e->catalog, index));
}

const summary *engine_model_summary(const engine *e, size_t index) {
    return catalog_summary(catalog_at(&e->catalog, index));
}

const summary *engine_find_summary(const engine *e, span model) {
    entry *named = catalog_find(&e->catalog, model);
    return named != NULL ? catalog_summary(named) : NULL;
}

span engine_find_shadowed(const engine *e, span model) {
    const entry *named = dict_find(&e->catalog.entries, model);
    return named != NULL ? catalog_shadowed_name(named) : span_of("");
}

bool engine_is_visible(const engine *e, span model, const grant *g) {
    return !grant_is_limited(g) || grant_reaches(g, model, engine_find_shadowed(e, model));
}

span engine_find_alarms(const engine *e, span model) {
    const entry *named = catalog_find(&e->catalog, model);
    return named != NULL ? buffer_span(&named->alarms) : span_of("");
}

uint64_t engine_model_alarms_raised(const engine *e, size_t index) {
    return catalog_at(&e->catalog, index)->alarms_raised;
}

void engine_follow(engine *e, span model, delta_mode mode) {
    entry *named = dict_find(&e->catalog.entries, model);
    if (named != NULL)
        named->delta_mode = mode;
}

bool engine_render(engine *e, span model, rendering kind) {
    entry *named = dict_find(&e->catalog.entries, model);
    bool (*render)(call *) = kind == RENDERED_DELTA ? deltas_render : snapshots_render;
    return named != NULL && scheduler_run_first(&e->scheduler, named, render, NULL, NULL) != NULL;
}

engine_counters engine_count(const engine *e) {
    return (engine_counters){.examples = e->catalog.examples,
                             .abandoned_pushes = e->counting.abandoned_pushes,
                             .operations = e->counting.operations,

                             .refusals = e->counting.refusals,
                             .commits = &e->commits.durations,
                             .dropped_replies = e->shared.dropped_replies,
                             .model_bytes = e->shared.budget.kept_bytes,
                             .temporary_bytes = e->shared.budget.temporary_bytes,
                             .max_memory_bytes = e->shared.budget.limit_bytes,
                             .is_disk_full = journal_is_full(&e->shared.journal)};
}

const loop_parts *engine_parts(const engine *e) {
    return &e->parts;
}
