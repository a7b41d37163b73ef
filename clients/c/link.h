/* One socket to a daemon, with a monitor that tells whether the daemon is there. ZeroMQ itself would queue
 * messages for an absent daemon in silence. */
#pragma once

#include "clients/c/error.h"
#include "proto/base/buffer.h"
#include "proto/base/clock.h"
#include "proto/wire/address.h"

#include <zmq.h>

enum {
    /* A blocking call returns this often, so that its caller can look at the monitor and the clock. */
    LINK_TICK_MS = 50,
    FIRST_CONTACT_MS = 3000,
};

/* Where the daemon is. */
typedef struct {
    address address;
} destination;

/* Zero it, and set `to` and `role`. */
typedef struct {
    const destination *to;
    socket_role role;
    void *context;
    void *socket;
    void *monitor;
    unsigned openings;
    bool connected;
    bool ever_connected;
} link_state;

/* Opens the socket, in place of any that was open. What that one had queued is discarded. */
bool link_open(link_state *l, percept_error *error);
/* What is queued gets `linger_ms` to leave. */
void link_close(link_state *l, int linger_ms);
/* Reads the monitor, and says whether a connection was lost since the last call. */
bool link_was_lost(link_state *l);
/* False once the daemon has been silent or away too long. */
bool link_check_patience(const link_state *l, int64_t silent_since_ms, int timeout_ms, percept_error *error);

/* Moves a finished request into a message, with no copy. Releases the buffer even if it fails. */
bool message_from_buffer(zmq_msg_t *message, buffer *body, percept_error *error);
