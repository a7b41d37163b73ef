#include "daemon/engine/catalog/shadow_group.h"

#include "daemon/base/log.h"
#include "proto/base/clock.h"

size_t shadow_group_list(entry *e, entry *members[MAX_SHADOW_GROUP]) {
    entry *primary = e->shadowed ? e->shadowed : e;
    members[0] = primary;
    for (size_t i = 0; i < primary->shadow_count; i++)
        members[i + 1] = primary->shadows[i];
    return primary->shadow_count + 1;
}

size_t shadow_index(const entry *shadow) {
    size_t place = 0;
    while (shadow->shadowed->shadows[place] != shadow)
        place++;
    return place;
}

/* They stay in the order of their names, which is the same after a restart. */
void shadow_link(entry *shadow, entry *shadowed) {
    size_t at = shadowed->shadow_count++;
    for (; at > 0 && strcmp(entry_name(shadowed->shadows[at - 1]).data, entry_name(shadow).data) > 0; at--)
        shadowed->shadows[at] = shadowed->shadows[at - 1];
    shadowed->shadows[at] = shadow;
    shadow->shadowed = shadowed;
}

void shadow_unlink(entry *shadow) {
    entry *primary = shadow->shadowed;
    if (primary == NULL)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < primary->shadow_count; i++)
        if (primary->shadows[i] != shadow)
            primary->shadows[kept++] = primary->shadows[i];
    primary->shadow_count = kept;
    shadow->shadowed = NULL;
}

bool shadow_group_needs_worker(call *c) {
    return (!entry_is_in_shadow_group(c->entry) && c->job->shadowed == NULL) || call_needs_worker(c);
}

shared_commit shared_commit_begin(const call *c) {
    entry *members[MAX_SHADOW_GROUP];
    shared_commit commit = {.count = shadow_group_list(c->entry, members)};
    for (size_t i = 0; i < commit.count; i++)
        commit.holdbacks[i] = &members[i]->ledger.holdback;
    journal_begin_group(&c->shared->journal, commit.holdbacks, commit.count);
    return commit;
}

void shared_commit_end(const call *c, const shared_commit *commit) {
    journal_end_group(&c->shared->journal, commit->holdbacks, commit->count);
}

/* Only the first is logged, since the cause is likely to last. */
static void note_miss(const call *c) {
    shadow_trial *trial = &c->entry->model->trial;
    if (trial->missed == 0)
        log_line(LOG_CAUTION, "the shadow %s has missed a message, and stats counts any more: %s",
                 entry_name(c->entry).data, c->fault->message);
    trial->missed += 1;
    trial->missed_locally += c->fault->code == FAULT_OUT_OF_MEMORY;
}

void for_each_shadow(call *c, bool (*step)(call *, void *context), void *context) {
    entry *primary = c->entry;
    if (primary->shadow_count == 0)
        return;
    fields *own_out = c->out;
    fault *own_fault = c->fault;
    scoped_buffer unseen = {0};
    fault missed;
    c->fault = &missed;
    c->has_changed = true; /* so that nothing is recorded until every shadow has changed */
    for (size_t i = 0; i < primary->shadow_count; i++) {
        buffer_clear(&unseen);
        fields reply = fields_open(&unseen);
        c->out = &reply;
        c->entry = primary->shadows[i];
        uint64_t began_ns = stopwatch_ns();
        if (!step(c, context))
            note_miss(c);
        if (c->shared->durable)
            c->entry->replay_ns += stopwatch_ns() - began_ns;
        call_changed(c);
    }
    c->entry = primary;
    c->out = own_out;
    c->fault = own_fault;
}
