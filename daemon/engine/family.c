#include "daemon/engine/family.h"

#include "daemon/base/log.h"
#include "proto/base/clock.h"

size_t family_list(entry *e, entry *members[MAX_FAMILY]) {
    entry *head = e->shadowed ? e->shadowed : e;
    members[0] = head;
    for (size_t i = 0; i < head->shadow_count; i++)
        members[i + 1] = head->shadows[i];
    return head->shadow_count + 1;
}

size_t family_place(const entry *shadow) {
    size_t place = 0;
    while (shadow->shadowed->shadows[place] != shadow)
        place++;
    return place;
}

/* They stay in the order of their names, which is the same after a restart. */
void family_link(entry *shadow, entry *shadowed) {
    size_t at = shadowed->shadow_count++;
    for (; at > 0 && strcmp(entry_name(shadowed->shadows[at - 1]).data, entry_name(shadow).data) > 0; at--)
        shadowed->shadows[at] = shadowed->shadows[at - 1];
    shadowed->shadows[at] = shadow;
    shadow->shadowed = shadowed;
}

void family_unlink(entry *shadow) {
    entry *head = shadow->shadowed;
    if (head == NULL)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < head->shadow_count; i++)
        if (head->shadows[i] != shadow)
            head->shadows[kept++] = head->shadows[i];
    head->shadow_count = kept;
    shadow->shadowed = NULL;
}

bool family_needs_worker(call *c) {
    return (!entry_has_family(c->entry) && c->job->shadowed == NULL) || call_needs_worker(c);
}

family_group family_begin_group(const call *c) {
    entry *members[MAX_FAMILY];
    family_group group = {.count = family_list(c->entry, members)};
    for (size_t i = 0; i < group.count; i++)
        group.holdbacks[i] = &members[i]->ledger.holdback;
    journal_begin_group(&c->shared->journal, group.holdbacks, group.count);
    return group;
}

void family_end_group(const call *c, const family_group *group) {
    journal_end_group(&c->shared->journal, group->holdbacks, group->count);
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

void family_each_shadow(call *c, bool (*step)(call *, void *context), void *context) {
    entry *head = c->entry;
    if (head->shadow_count == 0)
        return;
    fields *own_out = c->out;
    fault *own_fault = c->fault;
    buffer unseen = {0};
    fault missed;
    c->fault = &missed;
    c->has_changed = true; /* so that nothing is recorded until all have followed */
    for (size_t i = 0; i < head->shadow_count; i++) {
        buffer_clear(&unseen);
        fields reply = fields_open(&unseen);
        c->out = &reply;
        c->entry = head->shadows[i];
        uint64_t began_ns = stopwatch_ns();
        if (!step(c, context))
            note_miss(c);
        if (c->shared->durable)
            c->entry->replay_ns += stopwatch_ns() - began_ns;
        call_changed(c);
    }
    buffer_fini(&unseen);
    c->entry = head;
    c->out = own_out;
    c->fault = own_fault;
}
