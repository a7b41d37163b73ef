/* Applying the messages of a replicated stream, so that every daemon that follows it holds the same models.
 */
#include "daemon/engine/call.h"

#include <inttypes.h>
#include <stdio.h>

/* What this node alone has under the name must play no part. */
static bool clear_the_way(server *s, span name, fault *f) {
    entry *e = dict_find(&s->catalog.entries, name);
    if (e == NULL || replication_feeds(e, s->journal.cursors.stream))
        return true;
    if (e->model->estimator.examples > 0)
        return fail(f, FAULT_MODEL_EXISTS,
                    "the daemon's model %s has learned outside this stream; drop it, or see --adopt",
                    QUOTE(name));
    return catalog_drop(s, e, f);
}

static void mark_origin(server *s, span name, stream_position position) {
    entry *e = dict_find(&s->catalog.entries, name);
    if (e == NULL || replication_feeds(e, s->journal.cursors.stream))
        return;
    origin *o = &e->model->origin;
    *o = (origin){.born = position.seq};
    snprintf(o->stream, sizeof o->stream, "%s", s->journal.cursors.stream);
    snprintf(o->model, sizeof o->model, "%s", dict_key(e).data);
    o->position = position;
    e->model->revision++;
    catalog_note(s, e);
}

/* Whether another node might have taken the message. */
static bool is_local(const server *s, span name, const fault *f) {
    bool full = dict_count(&s->catalog.entries) >= MAX_MODELS && dict_find(&s->catalog.entries, name) == NULL;
    return f->code == FAULT_OUT_OF_MEMORY || f->code == FAULT_BUSY || f->code == FAULT_SYSTEM ||
           (f->code == FAULT_TOO_LARGE && full);
}

static bool skip(server *s, cursor *at, stream_position position, span name, fault *f) {
    fault_prefix(f, "skipped message %" PRIu64 " of the stream, to %s: ", position.seq, QUOTE(name));
    dispatch_reject(s, dict_find(&s->catalog.entries, name), f);
    at->skipped++;
    return true;
}

static bool apply(server *s, cursor *at, stream_position position, span name, span body, fault *f) {
    if (!check_name(name, "the subject's model", f))
        return skip(s, at, position, name, f);
    if (position.seq <= replication_position(s, s->journal.cursors.stream, name).seq)
        return true;
    if (!clear_the_way(s, name, f))
        return false;
    bool ok = dispatch(s, body, (sender){ALL_RIGHTS, .pushed = true, .subject = &name}, &s->unread, f);
    if (!ok && is_local(s, name, f))
        return false;
    mark_origin(s, name, position);
    return ok || skip(s, at, position, name, f);
}

/* The models that a cursor takes in lose any settings of this node's at once. Those that have learned stay,
 * and can be adopted as what came before the stream. */
static bool take_over(server *s, span key, bool adopting, fault *f) {
    DICT_EACH (entry, e, &s->catalog.entries) {
        if (!span_is(key, ALL_MODELS) && !span_equal(key, dict_key(e)))
            continue;
        if (e->model->estimator.examples > 0 && adopting)
            mark_origin(s, dict_key(e), (stream_position){0});
        else if (e->model->estimator.examples == 0 && !clear_the_way(s, dict_key(e), f))
            return false;
    }
    return true;
}

/* A message with no model only moves the cursor over others' messages. */
static bool take_message(call *c, cursor *at, const object *message) {
    const object *parts = NULL;
    stream_position position;
    if (!read_tuple(message, "a message", 4, &parts, c->fault) || !position_read(parts, &position, c->fault))
        return false;
    if (position.seq <= at->position.seq)
        return true;
    if (parts[2].type != MSGPACK_OBJECT_NIL) {
        bool ok = read_type(&parts[2], "a message's model", MSGPACK_OBJECT_BIN, c->fault) &&
                  read_type(&parts[3], "a message's body", MSGPACK_OBJECT_BIN, c->fault) &&
                  (span_is(dict_key(at), ALL_MODELS) || span_equal(dict_key(at), object_span(&parts[2])) ||
                   refuse(c->fault, "it is for another model")) &&
                  apply(c->server, at, position, object_span(&parts[2]), object_span(&parts[3]), c->fault);
        if (!ok)
            return fail_at(c->fault, "message %" PRIu64 " of the stream: ", position.seq);
    }
    at->position = position;
    c->server->journal.cursors.changed = true;
    return true;
}

static bool take_messages(call *c, const char *stream, span key, stream_position *position) {
    cursors *all = &c->server->journal.cursors;
    const object *messages = call_get(c, "messages");
    uint64_t after = 0;
    uint64_t pending = 0;
    bool adopting = false;
    if ((call_get(c, "adopt") != NULL && !read_bool(call_get(c, "adopt"), "adopt", &adopting, c->fault)) ||
        !read_type(messages, "messages", MSGPACK_OBJECT_ARRAY, c->fault) ||
        !read_uint(call_get(c, "after"), "after", 0, INT64_MAX, &after, c->fault) ||
        !read_uint(call_get(c, "pending"), "pending", 0, UINT64_MAX, &pending, c->fault))
        return false;
    if (after > position->seq)
        return fail(c->fault, FAULT_OUT_OF_ORDER,
                    "the messages follow %" PRIu64 ", but the daemon stands at %" PRIu64, after,
                    position->seq);
    bool begins = dict_find(&all->by_model, key) == NULL;
    all->changed |= begins;
    cursor *at = dict_ensure(&all->by_model, key, sizeof *at);
    snprintf(all->stream, sizeof all->stream, "%s", stream);
    if (at == NULL)
        return fail_memory(c->fault);
    *at = (cursor){*position, at->skipped, pending, uv_now(&c->server->loop)};
    bool ok = !begins || take_over(c->server, key, adopting, c->fault);
    for (uint32_t i = 0; ok && i < messages->via.array.size; i++)
        ok = take_message(c, at, &messages->via.array.ptr[i]);
    *position = at->position;
    return ok;
}

/* Without `model` it is about all models, and without `messages` it only asks for the position. */
bool op_relay(call *c) {
    const cursors *all = &c->server->journal.cursors;
    char stream[MAX_NAME_BYTES + 1];
    if (!read_name_into(call_get(c, "stream"), "stream", stream, c->fault))
        return false;
    if (dict_count(&all->by_model) > 0 && strcmp(all->stream, stream) != 0)
        return fail(c->fault, FAULT_FORBIDDEN, "the daemon follows the stream %s, and can follow no other",
                    all->stream);
    bool for_all = call_get(c, "model") == NULL;
    stream_position position = for_all ? replication_position_of_all(c->server, stream)
                                       : replication_position(c->server, stream, c->name);
    c->entry = NULL; /* a message may drop it */
    if (call_get(c, "messages") != NULL &&
        !take_messages(c, stream, for_all ? span_of(ALL_MODELS) : c->name, &position))
        return false;
    pack_uint(field(c->out, "seq"), position.seq);
    pack_uint(field(c->out, "time"), position.time_ns);
    if (call_get(c, "messages") == NULL) {
        pack_array(field(c->out, "furthest"), 2);
        position_write(for_all ? replication_furthest(c->server, stream, position) : position, c->out->out);
    }
    return true;
}
