#include "clients/c/link.h"

#include "proto/wire/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { TURNED_AWAY = ZMQ_EVENT_HANDSHAKE_FAILED_AUTH | ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL };

static void set_option(void *socket, int option, int value) {
    zmq_setsockopt(socket, option, &value, sizeof value);
}

/* ZMQ_HEARTBEAT_* is never set: with a full receive queue it aborts the process. */
static void configure(const link_state *l) {
    static const int high_water_marks[SOCKET_ROLES] = {4 * MAX_IN_FLIGHT, 64, 256};
    set_option(l->socket, ZMQ_SNDHWM, high_water_marks[l->role]);
    set_option(l->socket, ZMQ_RCVHWM, high_water_marks[l->role]);
    set_option(l->socket, ZMQ_SNDTIMEO, LINK_TICK_MS);
    set_option(l->socket, ZMQ_RCVTIMEO, LINK_TICK_MS);
    set_option(l->socket, ZMQ_RECONNECT_IVL, LINK_TICK_MS);
    set_option(l->socket, ZMQ_IMMEDIATE, l->role == SOCKET_INGEST);
    set_option(l->socket, ZMQ_IPV6, l->to->addresses[l->place].is_ipv6);
    set_option(l->socket, ZMQ_TCP_KEEPALIVE, 1);
    set_option(l->socket, ZMQ_TCP_KEEPALIVE_IDLE, 10);
    set_option(l->socket, ZMQ_TCP_KEEPALIVE_INTVL, 2);
    curve_key public_key;
    if (l->to->secret_key.text[0] == '\0' || zmq_curve_public(public_key.text, l->to->secret_key.text) != 0)
        return;
    zmq_setsockopt(l->socket, ZMQ_CURVE_SECRETKEY, &l->to->secret_key, sizeof(curve_key));
    zmq_setsockopt(l->socket, ZMQ_CURVE_PUBLICKEY, &public_key, sizeof(curve_key));
    zmq_setsockopt(l->socket, ZMQ_CURVE_SERVERKEY, &l->to->daemon_key, sizeof(curve_key));
}

static void close_sockets(link_state *l, int linger_ms) {
    if (l->socket != NULL) {
        zmq_socket_monitor(l->socket, NULL, 0);
        set_option(l->socket, ZMQ_LINGER, linger_ms);
        zmq_close(l->socket);
    }
    if (l->monitor != NULL)
        zmq_close(l->monitor);
    l->socket = l->monitor = NULL;
    l->connected = l->is_down = l->hung_up = l->turned_away = false;
}

static bool start_monitor(link_state *l) {
    char endpoint[32];
    snprintf(endpoint, sizeof endpoint, "inproc://monitor-%u", l->openings++);
    l->monitor = zmq_socket(l->context, ZMQ_PAIR);
    if (l->monitor == NULL)
        return false;
    set_option(l->monitor, ZMQ_RCVHWM, 0); /* a full monitor would block ZeroMQ's own thread */
    int events =
        ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_CONNECT_RETRIED | TURNED_AWAY;
    return zmq_socket_monitor(l->socket, endpoint, events) == 0 && zmq_connect(l->monitor, endpoint) == 0;
}

bool link_open(link_state *l, percept_error *error) {
    static const int types[SOCKET_ROLES] = {ZMQ_DEALER, ZMQ_PUSH, ZMQ_SUB};
    close_sockets(l, 0);
    if (l->context == NULL)
        l->context = zmq_ctx_new();
    l->socket = zmq_socket(l->context, types[l->role]);
    if (l->socket != NULL) {
        configure(l);
        if (start_monitor(l) && zmq_connect(l->socket, l->to->addresses[l->place].endpoints[l->role]) == 0)
            return true;
    }
    error_set(error, "system", "cannot connect to %s: %s", link_address(l), zmq_strerror(errno));
    close_sockets(l, 0);
    return false;
}

void link_close(link_state *l, int linger_ms) {
    close_sockets(l, linger_ms);
    while (l->context != NULL && zmq_ctx_term(l->context) != 0 && errno == EINTR) {
    }
    l->context = NULL;
}

bool link_was_lost(link_state *l) {
    bool lost = false;
    uint16_t event = 0; /* the start of an event's first frame; its second names the endpoint */
    while (zmq_recv(l->monitor, &event, sizeof event, ZMQ_DONTWAIT) >= 0) {
        zmq_recv(l->monitor, &(char){0}, 1, 0);
        lost |= l->connected && event == ZMQ_EVENT_DISCONNECTED;
        l->hung_up |= !l->connected && event == ZMQ_EVENT_DISCONNECTED;
        l->turned_away |= (event & TURNED_AWAY) != 0;
        l->connected = event == ZMQ_EVENT_HANDSHAKE_SUCCEEDED;
        l->is_down = !l->connected;
        l->ever_connected |= l->connected;
    }
    return lost;
}

/* To ZeroMQ, an ipc socket that this user may not open looks like one that is not there. */
static bool lacks_permission(const link_state *l) {
    const char *endpoint = l->to->addresses[l->place].endpoints[l->role];
    return span_starts(span_of(endpoint), span_of("ipc://")) &&
           faccessat(AT_FDCWD, endpoint + strlen("ipc://"), W_OK, AT_EACCESS) != 0 && errno == EACCES;
}

bool link_check_timeout(const link_state *l, int64_t silent_since_ms, int timeout_ms, percept_error *error) {
    int64_t silent_ms = clock_ms() - silent_since_ms;
    const char *where = link_address(l);
    if (l->cancelled != NULL && *l->cancelled)
        return error_fail(error, "interrupted", "the request was given up");
    bool given_up = !l->ever_connected && (silent_ms >= FIRST_CONTACT_MS || silent_ms >= timeout_ms);
    if (l->turned_away || (given_up && l->hung_up))
        return error_fail(error, "forbidden", "the daemon at %s %s", where,
                          l->to->secret_key.text[0]
                              ? "does not take this key, or its own is not the daemon key given"
                              : "asks for a key, or can take no more connections");
    if (l->is_down && !l->ever_connected && !l->fails_fast && lacks_permission(l))
        return error_fail(error, "forbidden",
                          "permission denied on %s: it admits the daemon's user and group", where);
    if (given_up || (l->fails_fast && l->is_down))
        return error_fail(error, "no_daemon", "no daemon at %s", where);
    if (silent_ms < timeout_ms)
        return true;
    if (l->connected)
        return error_fail(error, "timeout", "the daemon at %s has not answered for %g s", where,
                          timeout_ms / 1e3);
    return error_fail(error, "no_daemon", "no daemon at %s: it went away, and was not back in %g s", where,
                      timeout_ms / 1e3);
}

bool message_adopt(zmq_msg_t *message, buffer *body, buffer_pool *pool, percept_error *error) {
    if (!body->failed && zmq_msg_init_data(message, body->data, body->size, buffer_pool_give, pool) == 0)
        return buffer_take(body).data != NULL;
    buffer_fini(body);
    return error_memory(error);
}

bool message_from_buffer(zmq_msg_t *message, buffer *body, buffer_pool *pool, percept_error *error) {
    if (body->size <= MAX_MESSAGE_BYTES)
        return message_adopt(message, body, pool, error);
    error_set(error, "too_large", "the message has %zu bytes, over the limit of %d (16 MiB)", body->size,
              MAX_MESSAGE_BYTES);
    buffer_fini(body);
    return false;
}
