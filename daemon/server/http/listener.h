/* One HTTP port: libmicrohttpd, run on the loop, with limits on what a client can hold and for how long. */
#pragma once

#include "daemon/engine/jobs/rights.h"
#include "daemon/server/http/connections.h"
#include "proto/base/buffer.h"

#include <microhttpd.h>

typedef struct listener listener;

/* A connection, and the one request that it has at a time. */
typedef struct connection {
    listener *listener;
    struct MHD_Connection *mhd;
    const char *method; /* NULL until the headers have come */
    const char *path;   /* as it was sent, with its escapes */
    span authority;     /* empty unless the target was a whole URL, whose host then counts in place of the
                           header's */
    buffer body;
    grant grant; /* for the handlers' use */

    /* The rest are the listener's. */
    size_t held_bytes;
    struct MHD_Response *response;
    unsigned status;
    bool was_handed_over;
    uint64_t round; /* in which it was */
    bool is_suspended;
    bool has_begun; /* a request's first line has come */
    bool is_cut_off;
    bool may_be_probed;   /* with an interim response, which HTTP/1.0 does not have */
    uint64_t deadline_ms; /* for the client to send its request, or 0 while it is the daemon's turn */
    TAILQ_ENTRY(connection) link;
} connection;

typedef struct {
    /* May respond, and so refuse the request before its body is read. */
    void (*on_headers)(void *context, connection *c);
    /* Must see that there is a response, now or later. The connection lasts until then. */
    void (*on_request)(void *context, connection *c);
    void *context;
} handlers;

struct listener {
    handlers handlers;
    struct MHD_Daemon *daemon;
    bool has_tls;
    bool is_due;
    uint64_t round; /* a response leaves in a later one than its request came */
    bool has_new_requests;
    size_t most_connections;
    size_t connection_count;
    size_t unanswered; /* requests that were handed over, and whose response has yet to leave */
    size_t held_bytes;
    TAILQ_HEAD(, connection) awaited; /* those with a deadline, the longest waiting first */
    handshakes handshakes;
    lingering lingering;
    uv_poll_t poll;
    uv_timer_t library_timer;
    uv_timer_t deadline_timer;
};

/* `tls` may be NULL, and is borrowed. On failure, errno says why. */
bool listener_start(listener *l, uv_loop_t *loop, const struct sockaddr_storage *where,
                    const tls_identity *tls, handlers on);
/* Reads and writes what is ready. Call it again, without sleeping, while `is_due`. These two are harmless
 * on a zeroed listener. */
void listener_turn(listener *l);
/* After linger_no_more() and the closing of the loop's handles, when every request has a response. */
void listener_stop(listener *l);

/* NULL if the request lacks it. */
const char *connection_header(const connection *c, const char *name);
/* Refuses a request that announces too large a body. */
bool connection_check_length(const connection *c, fault *f);
/* Takes the response over. With NULL, for want of memory, the connection is closed. */
void connection_respond(connection *c, unsigned status, struct MHD_Response *response);
/* Refuses a large request or response while other connections hold much memory. */
bool connection_check_room(const connection *c, size_t bytes, fault *f);
/* Says how much its request or its response takes now. */
void connection_hold(connection *c, size_t bytes);
/* For a connection that waits for its response. It may take two calls, some time apart, to find out. */
bool connection_has_left(connection *c);
/* A response that has nothing to send for now sleeps until it is resumed. */
void connection_suspend(connection *c);
void connection_resume(connection *c);
