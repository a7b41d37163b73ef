#include "daemon/tasks/steps.h"

/* It begins at the start of a cache line. */
static bool make_scratch(const estimator *e, row_set set, buffer *scratch, column *c, fault *f) {
    size_t each = e->learner->scratch;
    size_t longest = 0;
    for (size_t i = 0; each > 0 && i < set.count; i++)
        longest = size_max(longest, set.rows[i].count);
    if (!buffer_reserve(scratch, (LINE_DOUBLES + (longest + SCRATCH_MARGIN) * each) * sizeof(double)))
        return fail_memory(f);
    c->scratch = BUFFER_ITEMS(scratch, double);
    c->scratch += -((uintptr_t)c->scratch / sizeof(double)) % LINE_DOUBLES;
    return true;
}

bool steps_make_room(estimator *e, row_set set, size_t examples, workspace *w, column *c, fault *f) {
    buffer_clear(&w->judgements);
    if (w->lists_judgements && buffer_extend(&w->judgements, examples * sizeof(judgement)) == NULL)
        return fail_memory(f);
    if (e->forest != NULL && !forest_reserve(e->forest, w->resources, f))
        return false;
    return make_scratch(e, set, &w->scratch, c, f) &&
           table_place(&e->table, set, w->resources, &w->placement, f);
}

void steps_finish(estimator *e, size_t examples, uint64_t mistakes, workspace *w) {
    e->mistakes += mistakes;
    e->examples += examples;
    /* It is too late to decline, so a thread that cannot afford this leaves it to the next batch. */
    fault ignored;
    if (!pace_is_limited(w->resources.pace))
        table_tidy(&e->table, w->resources, &ignored);
}
