/* Applying the messages of a replicated stream, so that every daemon that follows it holds the same models.
 */
#include "daemon/server/call.h"

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

static bool is_from(const entry *e, const char *stream) {
    return e != NULL && origin_is_set(&e->model->origin) && strcmp(e->model->origin.stream, stream) == 0;
}

bool relay_check_direct(const server *s, span name, const entry *e, fault *f) {
    bool covered = cursors_covering(&s->journal.cursors, name) != NULL;
    if (!covered && (e == NULL || !origin_is_set(&e->model->origin)))
        return true;
    return fail(f, FAULT_FORBIDDEN, "only the stream %s can change the model %s; publish to percept.%.*s%s",
                covered ? s->journal.cursors.stream : e->model->origin.stream, QUOTE(name), (int)name.size,
                name.data, covered ? "" : ", or import the model under another name");
}

/* Up to where the model, present or not, has had its messages. */
static stream_place place_of_model(const server *s, const char *stream, span name) {
    const cursor *c = cursors_covering(&s->journal.cursors, name);
    const entry *e = dict_find(&s->catalog.entries, name);
    stream_place place = c ? c->place : (stream_place){0};
    return is_from(e, stream) && e->model->origin.place.seq > place.seq ? e->model->origin.place : place;
}

static uint64_t take_census(const server *s, const char *stream) {
    uint64_t census = 0;
    DICT_EACH (entry, e, &s->catalog.entries)
        census += is_from(e, stream) ? XXH3_64bits(dict_key(e).data, dict_key(e).size) : 0;
    return census;
}

/* Imports spare the daemon the head of the stream only if they are all the models that there were. */
static stream_place place_of_all(const server *s, const char *stream) {
    const cursor *c = dict_find(&s->journal.cursors.by_model, span_of(ALL_MODELS));
    if (c != NULL)
        return c->place;
    const origin *earliest = NULL;
    DICT_EACH (entry, e, &s->catalog.entries)
        if (is_from(e, stream) && (earliest == NULL || e->model->origin.place.seq < earliest->place.seq))
            earliest = &e->model->origin;
    return earliest != NULL && earliest->census == take_census(s, stream) ? earliest->place
                                                                          : (stream_place){0};
}

void relay_stamp(server *s, entry *e) {
    const cursors *all = &s->journal.cursors;
    origin *o = &e->model->origin;
    const cursor *c = is_from(e, all->stream) ? cursors_covering(all, dict_key(e)) : NULL;
    if (c == NULL || c->place.seq < o->place.seq)
        return;
    o->place = c->place;
    o->census = span_is(dict_key(c), ALL_MODELS) ? take_census(s, all->stream) : 0;
    e->model->revision++;
}

void relay_report(const call *c) {
    const origin *o = &c->entry->model->origin;
    const cursor *covering = cursors_covering(&c->server->journal.cursors, c->name);
    if (covering == NULL && !origin_is_set(o))
        return;
    const char *stream = covering ? c->server->journal.cursors.stream : o->stream;
    fields map = fields_open(field(c->out, "stream"));
    pack_text(field(&map, "name"), span_of(stream));
    pack_uint(field(&map, "seq"), place_of_model(c->server, stream, c->name).seq);
    pack_uint(field(&map, "pending"), covering ? covering->pending : 0);
    pack_uint(field(&map, "skipped"), covering ? covering->skipped : 0);
}

/* What this node alone has under the name must play no part. */
static bool clear_the_way(server *s, span name, fault *f) {
    entry *e = dict_find(&s->catalog.entries, name);
    if (e == NULL || is_from(e, s->journal.cursors.stream))
        return true;
    if (e->model->examples > 0)
        return fail(f, FAULT_MODEL_EXISTS, "the daemon's model %s has learned outside this stream; drop it",
                    QUOTE(name));
    return catalog_drop(s, e, f);
}

static void mark_origin(server *s, span name, stream_place place) {
    entry *e = dict_find(&s->catalog.entries, name);
    if (e == NULL || origin_is_set(&e->model->origin))
        return;
    origin *o = &e->model->origin;
    snprintf(o->stream, sizeof o->stream, "%s", s->journal.cursors.stream);
    snprintf(o->model, sizeof o->model, "%s", dict_key(e).data);
    o->place = place;
    e->model->revision++;
    catalog_note(s, e);
}

/* Whether another node might have taken the message. */
static bool is_local(const server *s, span name, const fault *f) {
    bool full = dict_count(&s->catalog.entries) >= MAX_MODELS && dict_find(&s->catalog.entries, name) == NULL;
    return f->code == FAULT_OUT_OF_MEMORY || f->code == FAULT_BUSY || f->code == FAULT_SYSTEM ||
           (f->code == FAULT_TOO_LARGE && full);
}

static bool apply(server *s, cursor *at, stream_place place, span name, span body, fault *f) {
    if (!check_name(name, "the subject's model", f)) {
        dispatch_reject(s, NULL, f);
        at->skipped++;
        return true;
    }
    if (place.seq <= place_of_model(s, s->journal.cursors.stream, name).seq)
        return true;
    if (!clear_the_way(s, name, f))
        return false;
    bool ok = dispatch(s, body, (sender){ALL_RIGHTS, .pushed = true, .subject = &name}, &s->unread, f);
    if (!ok && is_local(s, name, f))
        return false;
    at->skipped += !ok;
    mark_origin(s, name, place);
    return true;
}

/* A message with no model only moves the cursor over others' messages. */
static bool take_message(call *c, cursor *at, const object *message) {
    const object *parts = NULL;
    stream_place place;
    if (!read_tuple(message, "a message", 4, &parts, c->fault) || !place_read(parts, &place, c->fault))
        return false;
    if (place.seq <= at->place.seq)
        return true;
    if (parts[2].type != MSGPACK_OBJECT_NIL) {
        bool ok = read_type(&parts[2], "a message's model", MSGPACK_OBJECT_BIN, c->fault) &&
                  read_type(&parts[3], "a message's body", MSGPACK_OBJECT_BIN, c->fault) &&
                  (span_is(dict_key(at), ALL_MODELS) || span_equal(dict_key(at), object_span(&parts[2])) ||
                   refuse(c->fault, "it is for another model")) &&
                  apply(c->server, at, place, object_span(&parts[2]), object_span(&parts[3]), c->fault);
        if (!ok)
            return fail_at(c->fault, "message %" PRIu64 " of the stream: ", place.seq);
    }
    at->place = place;
    c->server->journal.cursors.changed = true;
    return true;
}

static bool take_messages(call *c, const char *stream, span key, stream_place *place) {
    cursors *all = &c->server->journal.cursors;
    const object *messages = call_get(c, "messages");
    uint64_t after = 0;
    uint64_t pending = 0;
    if (!read_type(messages, "messages", MSGPACK_OBJECT_ARRAY, c->fault) ||
        !read_uint(call_get(c, "after"), "after", 0, INT64_MAX, &after, c->fault) ||
        !read_uint(call_get(c, "pending"), "pending", 0, UINT64_MAX, &pending, c->fault))
        return false;
    if (after > place->seq)
        return fail(c->fault, FAULT_OUT_OF_ORDER,
                    "the messages follow %" PRIu64 ", but the daemon stands at %" PRIu64, after, place->seq);
    all->changed |= dict_find(&all->by_model, key) == NULL;
    cursor *at = dict_ensure(&all->by_model, key, sizeof *at);
    snprintf(all->stream, sizeof all->stream, "%s", stream);
    if (at == NULL)
        return fail_memory(c->fault);
    *at = (cursor){*place, at->skipped, pending, uv_now(&c->server->loop)};
    bool ok = true;
    for (uint32_t i = 0; ok && i < messages->via.array.size; i++)
        ok = take_message(c, at, &messages->via.array.ptr[i]);
    *place = at->place;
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
    stream_place place =
        for_all ? place_of_all(c->server, stream) : place_of_model(c->server, stream, c->name);
    c->entry = NULL; /* a message may drop it */
    if (call_get(c, "messages") != NULL &&
        !take_messages(c, stream, for_all ? span_of(ALL_MODELS) : c->name, &place))
        return false;
    pack_uint(field(c->out, "seq"), place.seq);
    pack_uint(field(c->out, "time"), place.time_ns);
    return true;
}
