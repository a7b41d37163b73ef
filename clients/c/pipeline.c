/* Requests in flight: pipelining, matching replies, and resending after a lost connection. */
#include "clients/c/client.h"

#include <errno.h>
#include <stdio.h>

enum { WINDOW_BYTES = 48 << 20 };

static pending_request *pending_at(percept_client *c, size_t place) {
    return &c->pending[(c->first + place) % MAX_IN_FLIGHT];
}

static void remove_oldest(percept_client *c) {
    c->bytes -= zmq_msg_size(&pending_at(c, 0)->message);
    zmq_msg_close(&pending_at(c, 0)->message);
    c->first++;
    c->count--;
}

/* The sequence numbers may have a gap now, so the next batch goes out under a new producer's name. */
void pipeline_abandon(percept_client *c) {
    while (c->count > 0)
        remove_oldest(c);
    c->producer[0] = '\0';
}

static bool transmit(percept_client *c, pending_request *pending, percept_error *error) {
    SCOPED(zmq_msg_close) zmq_msg_t copy;
    zmq_msg_init(&copy);
    zmq_msg_copy(&copy, &pending->message);
    int sent = 0;
    while ((sent = zmq_msg_send(&copy, c->rpc.socket, 0)) < 0 && errno == EINTR) {
    }
    if (sent < 0) /* a socket whose key was refused takes no message; the wait for the reply reports that */
        link_was_lost(&c->rpc);
    return sent >= 0 || c->rpc.turned_away ||
           error_fail(error, "system", "cannot send to %s: %s", link_address(&c->rpc), zmq_strerror(errno));
}

static bool resend_all(percept_client *c, percept_error *error) {
    bool ok = link_open(&c->rpc, error);
    for (size_t i = 0; ok && i < c->count; i++)
        ok = pending_at(c, i)->repeatable
                 ? transmit(c, pending_at(c, i), error)
                 : error_fail(error, "interrupted",
                              "the connection to %s broke; the request may or may not be done",
                              link_address(&c->rpc));
    return ok;
}

/* Replies that are not to the oldest request come from before a failure, or from after a gap that a resend
 * fills. */
static percept_value *await_oldest(percept_client *c, percept_error *error) {
    SCOPED(zmq_msg_close) zmq_msg_t frame;
    zmq_msg_init(&frame);
    percept_value *reply = NULL;
    int64_t silent_since_ms = clock_ms();
    for (bool ok = true; ok && reply == NULL;) {
        if (zmq_msg_recv(&frame, c->rpc.socket, 0) < 0) {
            ok = (!link_was_lost(&c->rpc) || c->rpc.fails_fast || resend_all(c, error)) &&
                 link_check_timeout(&c->rpc, silent_since_ms, c->timeout_ms, error);
            continue;
        }
        reply = value_from_frame(&frame, error);
        ok = reply != NULL;
        const percept_value *id =
            percept_get(reply, "id"); /* absent if the daemon could not decode the request */
        if (id != NULL && (uint64_t)percept_integer(id) != pending_at(c, 0)->id) {
            percept_free(reply);
            reply = NULL;
        }
    }

    return reply;
}

static void take_refusal(const percept_value *reply, percept_error *error) {
    span code = value_span(percept_get(percept_get(reply, "error"), "code"));
    span message = value_span(percept_get(percept_get(reply, "error"), "message"));
    char code_text[sizeof error->code];
    snprintf(code_text, sizeof code_text, "%.*s", (int)code.size, code.data);
    error_set(error, code_text, "%s%.*s",
              span_is(code, "out_of_order") ? "the daemon no longer has what it acknowledged, since it keeps "
                                              "nothing on disk or the model was dropped: "
                                            : "",
              (int)message.size, message.data);
}

static void count_progress(percept_progress *p, size_t examples, const percept_value *reply) {
    const percept_value *mistakes = examples > 0 ? percept_get(reply, "mistakes") : NULL;
    p->examples += examples;
    p->judged += mistakes ? examples : 0;
    p->mistakes += (uint64_t)percept_integer(mistakes);
}

/* Batches for other models are not affected by a refusal, so their replies are awaited and counted. */
static void await_rest(percept_client *c) {
    for (percept_value *reply; c->count > 0 && (reply = await_oldest(c, NULL)) != NULL; remove_oldest(c)) {
        if (percept_integer(percept_get(reply, "ok")))
            count_progress(&c->progress, pending_at(c, 0)->examples, reply);
        percept_free(reply);
    }
}

/* Waits for the oldest request's reply. After a failure nothing is in flight. */
static percept_value *take_reply(percept_client *c, percept_error *error) {
    percept_value *reply = await_oldest(c, error);
    if (reply == NULL) {
        link_close(&c->rpc, 0);
        pipeline_abandon(c);
        return NULL;
    }
    size_t examples = pending_at(c, 0)->examples;
    remove_oldest(c);
    if (percept_integer(percept_get(reply, "ok"))) {
        count_progress(&c->progress, examples, reply);
        return reply;
    }
    take_refusal(reply, error);
    percept_free(reply);
    if (examples > 0) {
        await_rest(c);
        pipeline_abandon(c);
    }
    return NULL;
}

static bool take_and_drop_reply(percept_client *c, percept_error *error) {
    scoped_value *reply = take_reply(c, error);
    return reply != NULL;
}

static bool reply_is_waiting(const percept_client *c) {
    int events = 0;
    return zmq_getsockopt(c->rpc.socket, ZMQ_EVENTS, &events, &(size_t){sizeof events}) == 0 &&
           (events & ZMQ_POLLIN);
}

static bool make_room(percept_client *c, percept_error *error) {
    if (c->rpc.socket == NULL)
        return link_open(&c->rpc, error);
    if (c->count == 0)
        link_was_lost(&c->rpc); /* a loss with nothing in flight needs no resend */
    while (c->count > 0 && (c->count == MAX_IN_FLIGHT || c->bytes > WINDOW_BYTES || reply_is_waiting(c)))
        if (!take_and_drop_reply(c, error))
            return false;
    return true;
}

void request_open(request *r, percept_client *c, const char *op, const char *model) {
    *r = (request){.id = ++c->last_id,
                   .body = strcmp(op, "learn") == 0 ? buffer_pool_take(&c->pool) : (buffer){0}};
    r->fields = fields_open(&r->body);
    pack_text(field(&r->fields, "op"), span_of(op));
    pack_uint(field(&r->fields, "id"), r->id);
    if (model != NULL)
        pack_text(field(&r->fields, "model"), span_of(model));
}

bool request_send(percept_client *c, request *r, size_t examples, bool repeatable, percept_error *error) {
    if (!make_room(c, error))
        return false;
    pending_request *pending = pending_at(c, c->count);
    *pending = (pending_request){.id = r->id, .examples = examples, .repeatable = repeatable};
    if (!message_from_buffer(&pending->message, &r->body, examples > 0 ? &c->pool : NULL, error))
        return false;
    c->count++;
    c->bytes += zmq_msg_size(&pending->message);
    if (transmit(c, pending, error))
        return true;
    link_close(&c->rpc, 0);
    pipeline_abandon(c);
    return false;
}

bool percept_flush(percept_client *client, percept_error *error) {
    while (client->count > 0)
        if (!take_and_drop_reply(client, error))
            return false;
    buffer_pool_trim(&client->pool, 1);
    return true;
}

percept_value *request_call(percept_client *c, request *r, bool repeatable, percept_error *error) {
    return percept_flush(c, error) && request_send(c, r, 0, repeatable, error) ? take_reply(c, error) : NULL;
}
