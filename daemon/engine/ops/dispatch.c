/* The checks that every message passes on its way to its handler, and what becomes of one that is refused. */
#include "daemon/engine/ops/handlers.h"

#include "daemon/engine/durability/durability.h"
#include "daemon/engine/lifecycle/lifecycle.h"
#include "daemon/engine/ops/operations.h"

/* Decoding takes about this long an item. */
enum { WORK_PER_ITEM = 32 };

/* A message that is too large is decoded all the same, so that its error can carry its id. */
static bool decode(call *c, object *request) {
    pace *p = &c->pace;
    span message = c->job->message;
    if (c->job->is_checked)
        return unpack_checked_map(&c->scratch->unpacker, message, request, c->fault);
    if (!pace_announce(p, message.size / 4, c->fault))
        return false;
    size_t most_items = pace_is_limited(p) ? p->most_work / WORK_PER_ITEM : MAX_ITEMS;
    call_allow_reads(c, true);
    bool ok = unpack_map(&c->scratch->unpacker, message, most_items, request, c->fault);
    call_allow_reads(c, false);
    if (!ok && pace_is_limited(p) && c->fault->code == FAULT_TOO_LARGE)
        return pace_decline(p, c->fault);
    return ok;
}

static bool find_operation(call *c) {
    job *j = c->job;
    const object *given = call_get(c, "op");
    span name = span_of("learn");
    if ((given != NULL || j->source == FROM_REQUEST) && !read_text(given, "op", &name, c->fault))
        return false;
    j->operation = operation_find(name);
    if (j->operation == NULL)
        return refuse(c->fault, "unknown op %s", QUOTE(name));
    if (j->source == FROM_STREAM && !(j->operation->traits & RELAYABLE))
        return refuse(c->fault, "op %s cannot come from a stream", QUOTE(name));
    if (j->source == FROM_PUSH && !(j->operation->traits & PUSHABLE))
        return refuse(c->fault, "op %s needs a reply, so it cannot be pushed", QUOTE(name));
    return true;
}

static bool check_model_name(const call *c) {
    const object *given = object_get_filled(c->request, "model");
    span subject = entry_name(c->entry);
    span name = subject;
    if (given != NULL && !read_name(given, "model", &name, c->fault))
        return false;
    if (c->job->source == FROM_STREAM && !span_equal(subject, name))
        return refuse(c->fault, "the subject names the model %s, and the body %s", QUOTE(subject),
                      QUOTE(name));
    return true;
}

static bool check_size(span message, fault *f) {
    return message.size <= MAX_MESSAGE_BYTES ||
           fail(f, FAULT_TOO_LARGE, "the message has %zu bytes, over the limit of %d (16 MiB)", message.size,
                MAX_MESSAGE_BYTES);
}

/* The job's entry is that of no model if the message was routed for a name outside the pattern. */
static bool check_pattern(const call *c) {
    const grant *g = c->job->grant;
    const operation *op = c->job->operation;
    if (!grant_is_limited(g))
        return true;
    if (op->traits & SPANS_MODELS)
        return grant_refuse(g, "an operation on all models", c->fault);
    if ((op->traits & NO_QUEUE) || ((op->traits & SENDS_CHUNKS) && call_get(c, "transfer") != NULL))
        return true;
    const object *given = object_get_filled(c->request, "model");
    const object *shadowed = object_get(c->request, "shadows");
    if (shadowed != NULL && shadowed->type == MSGPACK_OBJECT_STR &&
        !grant_check_model(g, object_span(shadowed), c->fault))
        return false;
    return grant_check_model(g, given ? object_span(given) : span_of(DEFAULT_MODEL), c->fault) &&
           grant_check_model(g, entry_name(c->entry), c->fault);
}

/* Rights come before the model, so that a refusal tells nothing about it. */
static bool admit(call *c, object *request) {
    job *j = c->job;
    j->operation = NULL;
    c->request = decode(c, request) ? request : NULL;
    if (c->pace.declined)
        return false;
    reply_open(&j->reply, call_get(c, "id"));
    if (c->request == NULL || !find_operation(c))
        return false;
    return grant_check_rights(j->grant, j->operation->rights, j->operation->name, c->fault) &&
           check_model_name(c) && check_pattern(c);
}

/* The values are checked last: a missing model or a full disk matters more to the sender. */
static bool carry_out(call *c) {
    const operation *op = c->job->operation;
    if (!request_check_keys(c))
        return false;
    if ((op->traits & (WRITES | CHANGES)) && !(op->traits & MAKES_ROOM) && !call_check_disk(c))
        return false;
    if ((op->traits & CHANGES) && c->job->source != FROM_STREAM && !call_check_not_fed(c, true))
        return false;
    if ((op->traits & NEEDS_MODEL) && !call_check_model(c))
        return false;
    if ((op->traits & NOT_FOR_SHADOWS) && !shadows_check_is_primary(c, op->name))
        return false;
    if ((op->traits & CHANGES) && !shadow_group_needs_worker(c))
        return false;
    if ((op->traits & WRITES) && !recording_wait_for_disk(c))
        return false;
    return request_check_values(op, c->request, false, c->fault) && op->run(c);
}

/* A stream's rejected messages are counted by its follower, and not here. */
static void count_rejection(call *c, bool admitted) {
    const job *j = c->job;
    if (j->source == FROM_PUSH)
        call_reject(c);
    else if (j->source == FROM_REQUEST && admitted && (j->operation->traits & COUNTS_REJECTED))
        c->entry->rejected += c->entry->model != NULL;
}

static void add_next_seq(const call *c) {
    const object *name = call_get(c, "producer");
    if (c->entry->model != NULL && name != NULL && name->type == MSGPACK_OBJECT_STR)
        pack_uint(field(c->out, "next_seq"),
                  producers_next_seq(&c->entry->model->producers, object_span(name)));
}

bool dispatch(call *c) {
    job *j = c->job;
    object request;
    bool admitted = admit(c, &request) && call_check_grant(c);
    bool ok = check_size(j->message, c->fault) && admitted && carry_out(c);
    if (!ok && !c->pace.declined) {
        call_refuse(c);
        count_rejection(c, admitted);
    }
    /* A refusal waits for the commit too, since its next_seq acknowledges earlier messages. */
    if (admitted && j->source == FROM_REQUEST && (j->operation->traits & WRITES)) {
        j->awaits_commit = true;
        if (j->operation->traits & GIVES_NEXT_SEQ)
            add_next_seq(c);
    }
    c->request = NULL;
    return ok;
}

bool dispatch_beginning(call *c, const loop_parts *parts) {
    object request;
    bool admitted = admit(c, &request);
    bool ok = check_size(c->job->message, c->fault) && admitted && request_check_keys(c) &&
              request_check_values(c->job->operation, c->request, false, c->fault) &&
              c->job->operation->begin(c, parts);
    c->request = NULL;
    return ok || call_refuse(c);
}
