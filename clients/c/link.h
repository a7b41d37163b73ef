/* One socket to a daemon, with a monitor that shows whether the daemon is there. ZeroMQ itself would queue
 * messages for an absent daemon in silence. */
#pragma once

#include "clients/c/buffer_pool.h"
#include "clients/c/error.h"
#include "proto/base/clock.h"
#include "proto/curve/key.h"
#include "proto/wire/address.h"

#include <stdatomic.h>
#include <zmq.h>

enum {
    /* A blocking call returns this often, so that its caller can look at the monitor and the clock. */
    LINK_TICK_MS = 50,
    FIRST_CONTACT_MS = 3000,
    MAX_ADDRESSES = 16,
};

/* Where the daemons are, and the keys to them. */
typedef struct {
    address addresses[MAX_ADDRESSES];
    size_t count;
    curve_key secret_key;
    curve_key daemon_key;
} destination;

/* Zero it, and set `to` and `role`. */
typedef struct {
    const destination *to;
    socket_role role;
    size_t place; /* of its address */
    void *context;
    void *socket;
    void *monitor;
    unsigned openings;
    bool connected;
    bool ever_connected;
    bool is_down;                 /* the monitor's last event was a failure */
    bool hung_up;                 /* something answered, and hung up before the handshake was done */
    bool turned_away;             /* for its key, or for having none */
    bool fails_fast;              /* a daemon that is down is not waited for */
    const atomic_bool *cancelled; /* optional: another thread sets it to end a wait */
} link_state;

/* Opens the socket, in place of any that was open. What that one had queued is discarded. */
bool link_open(link_state *l, percept_error *error);
/* What is queued gets `linger_ms` to leave. */
void link_close(link_state *l, int linger_ms);
/* Reads the monitor, and says whether a connection was lost since the last call. */
bool link_was_lost(link_state *l);
/* False once the daemon has been silent or away too long. */
bool link_check_timeout(const link_state *l, int64_t silent_since_ms, int timeout_ms, percept_error *error);

/* Moves a buffer into a message, with no copy. Releases the buffer even if it fails. ZeroMQ gives the buffer
 * to `pool` once it is sent, or frees it if that is NULL. */
bool message_adopt(zmq_msg_t *message, buffer *body, buffer_pool *pool, percept_error *error);
/* The same for a request, which must be within the limit. */
bool message_from_buffer(zmq_msg_t *message, buffer *body, buffer_pool *pool, percept_error *error);

static inline const char *link_address(const link_state *l) {
    return l->to->addresses[l->place].text;
}
