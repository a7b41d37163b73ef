#include "daemon/replication/apply.h"

#include "daemon/engine/lifecycle.h"
#include "daemon/engine/operations.h"

#include <inttypes.h>
#include <stdio.h>

static bool is_fed(const call *c) {
    const stream_step *step = c->job->context;
    return c->entry->model != NULL && strcmp(c->entry->model->origin.stream, step->stream) == 0;
}

/* What this node alone has under the name must play no part. */
static bool clear_the_way(call *c) {
    if (c->entry->model == NULL || is_fed(c))
        return true;
    if (model_examples(c->entry->model) > 0)
        return fail(c->fault, FAULT_MODEL_EXISTS,
                    "the daemon's model %s has learned outside this stream; drop it, or see --adopt",
                    QUOTE(entry_name(c->entry)));
    return lifecycle_drop(c);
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

/* Whether another node might have taken the message. */
static bool is_local(const call *c) {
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

bool apply_message(call *c) {
    const stream_step *step = c->job->context;
    entry *e = c->entry;
    if (!check_name(step->subject, "the subject's model", c->fault))
        return skip(c);
    if (is_fed(c) && step->position.seq <= e->model->origin.position.seq)
        return true;
    journal_hold(&c->shared->journal, &e->ledger.holdback);
    if (!clear_the_way(c))
        return false;
    bool ok = dispatch(c);
    if (!ok && is_local(c))
        return false;
    mark_origin(c, step->position);
    e->last_streamed = step->position;
    return ok || skip(c);
}

/* A model loses any settings of this node's at once. One that has learned stays, and can be adopted as what
 * came before the stream. */
bool apply_takeover(call *c) {
    const stream_step *step = c->job->context;
    if (c->entry->model == NULL)
        return true;
    journal_hold(&c->shared->journal, &c->entry->ledger.holdback);
    if (model_examples(c->entry->model) == 0)
        return clear_the_way(c);
    if (!step->adopting || is_fed(c))
        return true;
    if (!pace_allows(&c->pace, model_bytes(c->entry->model) / sizeof(double), c->fault))
        return false;
    model_excuse_its_size(c->entry->model);
    mark_origin(c, (stream_position){0});
    return true;
}
