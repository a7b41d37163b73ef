#include "daemon/replication/apply.h"

#include "daemon/engine/lifecycle/lifecycle.h"
#include "daemon/engine/ops/handlers.h"

#include <inttypes.h>
#include <stdio.h>

static bool is_fed(const call *c) {
    const stream_step *step = c->job->context;
    return c->entry->model != NULL && strcmp(c->entry->model->origin.stream, step->stream) == 0;
}

/* Drops a local model of that name, since every node must start from the same. */
static bool drop_local_model(call *c) {
    if (c->entry->model == NULL || is_fed(c))
        return true;
    if (model_examples(c->entry->model) > 0)
        return fail(c->fault, FAULT_MODEL_EXISTS,
                    "the daemon's model %s has learned outside this stream; drop it, or see --adopt",
                    QUOTE(entry_name(c->entry)));
    return drop_model(c);
}

static void mark_origin(call *c, stream_position position) {
    const stream_step *step = c->job->context;
    if (c->entry->model == NULL || is_fed(c))
        return;
    origin *o = &c->entry->model->origin;
    *o = (origin){.position = position, .born = position.seq};
    snprintf(o->stream, sizeof o->stream, "%s", step->stream);
    snprintf(o->model, sizeof o->model, "%s", entry_name(c->entry).data);
    c->entry->model->edits++;
    call_changed(c);
}

/* Whether the fault is this node's alone, so that another node might have applied the message. */
static bool is_local_fault(const call *c) {
    fault_code code = c->fault->code;
    if (code == FAULT_TOO_LARGE)
        return c->entry->model == NULL && c->shared->model_count >= MAX_MODELS;
    return code == FAULT_OUT_OF_MEMORY || code == FAULT_BUSY || code == FAULT_SYSTEM;
}

static bool skip(call *c) {
    const stream_step *step = c->job->context;
    fault_prefix(c->fault, "skipped message %" PRIu64 " of the stream, to %s: ", step->position.seq,
                 QUOTE(step->subject));
    call_reject(c);
    return true;
}

/* An import has applied every message up to its position, including those for its former shadows. */
static bool has_applied(const entry *e, const stream_step *step) {
    const model *m = e->model;
    return m != NULL && strcmp(m->origin.stream, step->stream) == 0 &&
           step->position.seq <= m->origin.position.seq;
}

/* Models that are followed one by one each go at their own pace, so a shadow's messages must be among those
 * of the model that it shadows. */
static bool check_subject(const call *c) {
    const stream_step *step = c->job->context;
    bool is_for_shadow = c->entry->shadowed != NULL || c->job->shadowed_name.size > 0;
    if (step->covers_all || !is_for_shadow || !span_equal(step->subject, entry_name(c->entry)))
        return true;
    return refuse(c->fault,
                  "with --models, a shadow's messages must go to the subject of the model that it shadows");
}

static void hold_back_changes(const call *c) {
    entry *members[MAX_SHADOW_GROUP];
    for (size_t i = shadow_group_list(c->entry, members); i-- > 0;)
        journal_hold(&c->shared->journal, &members[i]->ledger.holdback);
}

bool apply_message(call *c) {
    const stream_step *step = c->job->context;
    entry *e = c->entry;
    if (!check_name(step->subject, "the subject's model", c->fault))
        return skip(c);
    entry *shadowed = e->shadowed ? e->shadowed : c->job->shadowed;
    if (has_applied(e, step) || (shadowed != NULL && has_applied(shadowed, step)))
        return true;
    if (!check_subject(c))
        return skip(c);
    if (!shadow_group_needs_worker(c))
        return false;
    hold_back_changes(c);
    if (!drop_local_model(c))
        return false;
    bool ok = dispatch(c);
    if (!ok && is_local_fault(c))
        return false;
    mark_origin(c, step->position);
    e->last_streamed = step->position;
    if (shadowed != NULL)
        shadowed->last_streamed = step->position;
    return ok || skip(c);
}

/* A local model that has learned nothing is dropped, with its settings. One that has learned stays, and with
 * `adopt` becomes the stream's. */
bool apply_takeover(call *c) {
    const stream_step *step = c->job->context;
    if (c->entry->model == NULL)
        return true;
    if (!shadow_group_needs_worker(c))
        return false;
    hold_back_changes(c);
    if (model_examples(c->entry->model) == 0)
        return drop_local_model(c);
    if (!step->adopting || is_fed(c))
        return true;
    if (!pace_allows(&c->pace, model_bytes(c->entry->model) / sizeof(double), c->fault))
        return false;
    model_lift_limit_if_passed(c->entry->model);
    mark_origin(c, (stream_position){0});
    return true;
}
