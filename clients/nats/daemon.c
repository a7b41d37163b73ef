/* The follower's requests to its daemon. */
#include "clients/nats/bridge.h"

#include <inttypes.h>
#include <stdio.h>

/* A larger body could not be relayed, so every node gets an empty one in its place, and skips that. */
enum { LARGEST_BODY_BYTES = MAX_MESSAGE_BYTES - (2 << 20) };

static void open_relay(follower *w, request *r) {
    request_open(r, w->daemon, "relay", w->model);
    pack_text(field(&r->fields, "stream"), span_of(w->bridge->stream));
}

static bool call_relay(follower *w, request *r) {
    static const char *const transient[] = {"no_daemon",    "timeout", "interrupted",
                                            "out_of_order", "busy",    "system"};
    percept_error error;
    scoped_value *reply = request_call(w->daemon, r, true, &error);
    if (reply == NULL) {
        w->halted = true;
        for (size_t i = 0; i < COUNT_OF(transient); i++)
            w->halted &= strcmp(error.code, transient[i]) != 0;
        if (strcmp(error.code, "out_of_memory") == 0)
            return halt(
                w,
                "%s (%s); raise the daemon's max-memory, or give every node's bridge --skip with that number",
                error.message, error.code);
        return fail(&w->fault, FAULT_SYSTEM, w->halted ? "%s (%s)" : "%s", error.message, error.code);
    }
    w->applied = (position){(uint64_t)percept_integer(percept_get(reply, "seq")),
                            percept_integer(percept_get(reply, "time"))};
    const percept_value *furthest = percept_get(reply, "furthest");
    if (furthest != NULL)
        w->furthest = (position){(uint64_t)percept_integer(percept_at(furthest, 0)),
                                 percept_integer(percept_at(furthest, 1))};
    w->furthest = w->applied.seq > w->furthest.seq ? w->applied : w->furthest;
    buffer_recycle(&w->messages);
    w->count = 0;
    w->last = w->applied;
    w->has_gap = false;
    return true;
}

bool daemon_ask_position(follower *w) {
    SCOPED(request_fini) request r;
    open_relay(w, &r);
    return call_relay(w, &r);
}

static bool is_to_be_skipped(const bridge *b, uint64_t seq) {
    for (size_t i = 0; i < b->skip_count; i++)
        if (b->skips[i] == seq)
            return true;
    return false;
}

void daemon_queue(follower *w, position at, const char *model, span body) {
    if (model != NULL && is_to_be_skipped(w->bridge, at.seq)) {
        fprintf(stderr, "percept-nats: message %" PRIu64 " goes to the daemon empty, as --skip says\n",
                at.seq);
        body.size = 0;
    }
    pack_array(&w->messages, 4);
    pack_uint(&w->messages, at.seq);
    pack_int(&w->messages, at.time_ns);
    if (model != NULL)
        pack_bin(&w->messages, span_of(model));
    else
        pack_nil(&w->messages);
    pack_bin(&w->messages, body.size > LARGEST_BODY_BYTES || body.size == 0 ? span_of("") : body);
    w->has_gap |= at.seq != w->last.seq + 1;
    w->last = at;
    w->count++;
}

bool daemon_send_queue(follower *w) {
    SCOPED(request_fini) request r;
    open_relay(w, &r);
    pack_uint(field(&r.fields, "after"), w->applied.seq);
    pack_uint(field(&r.fields, "pending"), w->pending);
    pack_bool(field(&r.fields, "adopt"), w->bridge->adopts);
    pack_array(field(&r.fields, "messages"), w->count);
    buffer_append(&r.body, w->messages.data, w->messages.size);
    r.body.failed |= w->messages.failed;
    return call_relay(w, &r);
}
