#include "daemon/engine/catalog/call.h"

/* Names and text take some tens of nanoseconds a byte. */
enum { WORK_PER_BYTE = 16 };

/* The lowest limit on replies still fits the scores and probabilities of 1,024 examples, which is a client's
 * batch, with the most classes. */
enum { SMALL_REPLY_BYTES = 8 << 20, LEAST_REPLY_LIMIT = 80 << 20, MOST_REPLY_LIMIT = 256 << 20 };

void scratch_recycle(scratch *s) {
    unpacker_clear(&s->unpacker);
    batch_recycle(&s->batch);
    workspace_recycle(&s->workspace);
    feedback_scratch_recycle(&s->feedback);
}

void scratch_fini(scratch *s) {
    unpacker_fini(&s->unpacker);
    batch_fini(&s->batch);
    workspace_fini(&s->workspace);
    feedback_scratch_fini(&s->feedback);
}

workspace *call_workspace(call *c) {
    c->scratch->workspace.resources = (resources){&c->entry->memory, &c->pace};
    const model *m = c->entry->model;
    bool is_fed = m != NULL && c->job->source == FROM_STREAM;
    c->scratch->workspace.most_model_bytes = is_fed ? (size_t)m->settings.max_fed_bytes : 0;
    c->scratch->workspace.lists_judgements = entry_is_in_shadow_group(c->entry);
    return &c->scratch->workspace;
}

resources call_resources(call *c) {
    if (c->job->temporary.budget == NULL)
        c->job->temporary = account_temporary(&c->shared->budget);
    return (resources){&c->job->temporary, &c->pace};
}

void call_changed(call *c) {
    c->has_changed = true;
    entry_changed(c->entry, c->shared);
}

bool call_needs_worker(call *c) {
    return !pace_is_limited(&c->pace) || pace_decline(&c->pace, c->fault);
}

void call_allow_reads(call *c, bool shared) {
    if (c->worker != NULL)
        worker_allow_reads(c->worker, shared);
}

bool call_read_batch(call *c, batch_options options) {
    if (!batch_has_only_indices(c->request) &&
        !pace_allows(&c->pace, c->job->message.size * WORK_PER_BYTE, c->fault))
        return false;
    options.pace = &c->pace;
    options.targets = c->entry->model->settings.task->form->targets;
    call_allow_reads(c, true);
    bool ok = batch_read(&c->scratch->batch, c->request, options, c->fault);
    call_allow_reads(c, false);
    return ok;
}

size_t largest_reply_bytes(const budget *b) {
    return size_min(size_max(b->limit_bytes / 4, LEAST_REPLY_LIMIT), MOST_REPLY_LIMIT);
}

/* A read in the middle of another job cannot wait for memory. */
bool call_reserve_reply(call *c, size_t bytes) {
    budget *b = &c->shared->budget;
    if (bytes <= SMALL_REPLY_BYTES)
        return true;
    if (bytes > largest_reply_bytes(b))
        return fail(c->fault, FAULT_TOO_LARGE,
                    "the reply could take %zu MiB, over the limit of %zu MiB; send fewer examples at a time, "
                    "or ask for less of top and explain",
                    (bytes >> 20) + 1, largest_reply_bytes(b) >> 20);
    if (!call_needs_worker(c))
        return false;
    c->job->reply.is_large_prediction = true;
    if (c->worker != NULL)
        return resources_take(call_resources(c), bytes, c->fault);
    if (!budget_has_room(b, bytes))
        return fail(c->fault, FAULT_BUSY,
                    "max-memory has no room for so large a reply while the model is at other work");
    account_set(call_resources(c).memory, bytes);
    return true;
}

/* A stream's messages pass, since their relay is refused as a whole if its commit is lost. */
bool call_check_disk(const call *c) {
    return c->job->source == FROM_STREAM || !journal_is_full(&c->shared->journal) || fail_disk_full(c->fault);
}

bool call_check_grant(const call *c) {
    const entry *shadowed = c->entry->shadowed;
    return shadowed == NULL || grant_covers(c->job->grant, entry_name(shadowed)) ||
           grant_refuse(c->job->grant, "the model that this one shadows", c->fault);
}

bool call_check_model(const call *c) {
    return c->entry->model != NULL ||
           fail(c->fault, FAULT_UNKNOWN_MODEL, "there is no model %s", QUOTE(entry_name(c->entry)));
}

bool call_check_not_fed(const call *c, bool even_unfollowed) {
    const model *m = c->entry->model;
    const char *followed = c->job->stream.name;
    const entry *shadowed = c->entry->shadowed;
    even_unfollowed |= shadowed != NULL;
    if (followed == NULL && !(even_unfollowed && m != NULL && origin_is_set(&m->origin)))
        return true;
    span name = entry_name(c->entry);
    return fail(
        c->fault, FAULT_FORBIDDEN, "only the stream %s can change the model %s; publish to percept.%s%s",
        followed ? followed : m->origin.stream, QUOTE(name), shadowed ? entry_name(shadowed).data : name.data,
        followed ? "" : ", or import the model under another name");
}

void call_reject(call *c) {
    entry *counted = c->entry->model != NULL ? c->entry : c->shared->default_entry;
    counted->rejected++;
    c->job->rejected = true;
}

bool call_refuse(call *c) {
    if (c->pace.declined)
        return false;
    c->job->refused = true;
    reply_fail(&c->job->reply, c->fault);
    return false;
}
