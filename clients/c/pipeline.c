/* Requests in flight: pipelining, matching replies, and resending after a lost connection. */
#include "clients/c/client.h"

#include <errno.h>
#include <stdio.h>

enum { WINDOW_BYTES = 48 << 20 };

static flight *flight_at(percept_client *c, size_t place) {
    return &c->flights[(c->first + place) % MAX_IN_FLIGHT];
}

static void land_first(percept_client *c) {
    c->bytes -= zmq_msg_size(&flight_at(c, 0)->message);
    zmq_msg_close(&flight_at(c, 0)->message);
    c->first++;
    c->count--;
}

/* The numbers in use may have a hole now, so the next batch goes out under a new producer's name. */
void flights_abandon(percept_client *c) {
    while (c->count > 0)
        land_first(c);
    c->producer[0] = '\0';
}

static bool transmit(percept_client *c, flight *f, percept_error *error) {
    zmq_msg_t copy;
    zmq_msg_init(&copy);
    zmq_msg_copy(&copy, &f->message);
    int sent = 0;
    while ((sent = zmq_msg_send(&copy, c->rpc.socket, 0)) < 0 && errno == EINTR) {
    }
    if (sent < 0)
        link_was_lost(
            &c->rpc); /* a socket that was turned away takes no message, and the wait for the reply says so */
    bool ok =
        sent >= 0 || c->rpc.turned_away ||
        error_fail(error, "system", "cannot send to %s: %s", link_address(&c->rpc), zmq_strerror(errno));
    zmq_msg_close(&copy);
    return ok;
}

static bool resend_all(percept_client *c, percept_error *error) {
    bool ok = link_open(&c->rpc, error);
    for (size_t i = 0; ok && i < c->count; i++)
        ok = flight_at(c, i)->repeatable
                 ? transmit(c, flight_at(c, i), error)
                 : error_fail(error, "interrupted",
                              "the connection to %s broke; the request may or may not be done",
                              link_address(&c->rpc));
    return ok;
}

/* Replies that are not to the oldest request come from before a failure, or from after a gap that a resend
 * fills. */
static percept_value *await_first(percept_client *c, percept_error *error) {
    zmq_msg_t frame;
    zmq_msg_init(&frame);
    percept_value *reply = NULL;
    int64_t silent_since_ms = clock_ms();
    for (bool ok = true; ok && reply == NULL;) {
        if (zmq_msg_recv(&frame, c->rpc.socket, 0) < 0) {
            ok = (!link_was_lost(&c->rpc) || c->rpc.impatient || resend_all(c, error)) &&
                 link_check_patience(&c->rpc, silent_since_ms, c->timeout_ms, error);
            continue;
        }
        reply = value_from_frame(&frame, error);
        ok = reply != NULL;
        const percept_value *id =
            percept_get(reply, "id"); /* absent if the daemon could not decode the request */
        if (id != NULL && (uint64_t)percept_integer(id) != flight_at(c, 0)->id) {
            percept_free(reply);
            reply = NULL;
        }
    }
    zmq_msg_close(&frame);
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

/* Batches for other models are not affected by a refusal, so they are seen to their end too. */
static void land_rest(percept_client *c) {
    for (percept_value *reply; c->count > 0 && (reply = await_first(c, NULL)) != NULL; land_first(c)) {
        if (percept_integer(percept_get(reply, "ok")))
            count_progress(&c->progress, flight_at(c, 0)->examples, reply);
        percept_free(reply);
    }
}

/* Waits for the oldest request's reply. After a failure nothing is in flight. */
static percept_value *take_reply(percept_client *c, percept_error *error) {
    percept_value *reply = await_first(c, error);
    if (reply == NULL) {
        link_close(&c->rpc, 0);
        flights_abandon(c);
        return NULL;
    }
    size_t examples = flight_at(c, 0)->examples;
    land_first(c);
    if (percept_integer(percept_get(reply, "ok"))) {
        count_progress(&c->progress, examples, reply);
        return reply;
    }
    take_refusal(reply, error);
    percept_free(reply);
    if (examples > 0) {
        land_rest(c);
        flights_abandon(c);
    }
    return NULL;
}

static bool take_and_drop_reply(percept_client *c, percept_error *error) {
    percept_value *reply = take_reply(c, error);
    percept_free(reply);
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

bool request_send(percept_client *c, request *r, size_t examples, bool repeatable, percept_error *error) {
    if (!make_room(c, error)) {
        buffer_fini(&r->body);
        return false;
    }
    flight *f = flight_at(c, c->count);
    *f = (flight){.id = r->id, .examples = examples, .repeatable = repeatable};
    if (!message_from_buffer(&f->message, &r->body, examples > 0 ? &c->spares : NULL, error))
        return false;
    c->count++;
    c->bytes += zmq_msg_size(&f->message);
    if (transmit(c, f, error))
        return true;
    link_close(&c->rpc, 0);
    flights_abandon(c);
    return false;
}

bool percept_flush(percept_client *client, percept_error *error) {
    while (client->count > 0)
        if (!take_and_drop_reply(client, error))
            return false;
    spares_trim(&client->spares, 1);
    return true;
}

percept_value *request_call(percept_client *c, request *r, bool repeatable, percept_error *error) {
    if (!percept_flush(c, error)) {
        buffer_fini(&r->body);
        return NULL;
    }
    return request_send(c, r, 0, repeatable, error) ? take_reply(c, error) : NULL;
}
