/* What a listener needs beside libmicrohttpd: TLS, its handshakes, and a lingering close. */
#pragma once

#include "proto/base/fault.h"
#include "proto/base/span.h"

#include <gnutls/gnutls.h>
#include <microhttpd.h>
#include <stdbool.h>
#include <sys/queue.h>
#include <uv.h>

#define TLS_PRIORITIES "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"

/* Both are PEM, with a terminator. */
typedef struct {
    gnutls_datum_t certificate;
    gnutls_datum_t key;
} tls_identity;

/* Refuses files that are not a certificate and its key. Call tls_fini() even if it fails. */
bool tls_read(tls_identity *zeroed, const char *certificate_path, const char *key_path, fault *f);
void tls_fini(tls_identity *tls);
/* Sends a few bytes on a session, if it can without waiting. */
void tls_send(void *session, span bytes);

typedef struct {
    LIST_HEAD(, handshake) running;
    LIST_HEAD(, handshake) parked;
    int epoll_fd; /* watches the sockets of suspended handshakes */
    uv_poll_t poll;
    bool *is_due; /* set when the library must run */
} handshakes;

/* On failure, errno says why. The rest are harmless on a zeroed one, but for handshakes_add(). */
bool handshakes_init(handshakes *all, uv_loop_t *loop, bool *is_due);
/* For a new connection, and for one that is closing. */
void handshakes_add(handshakes *all, struct MHD_Connection *mhd);
void handshakes_forget(handshakes *all, const struct MHD_Connection *mhd);
/* After a run of the library. */
void handshakes_park(handshakes *all);
/* Resumes them all, once the loop's handles are closed and before the library stops. */
void handshakes_stop(handshakes *all);

/* Zero it, and set the loop. */
typedef struct {
    uv_loop_t *loop;
    LIST_HEAD(, lingerer) sockets;
    size_t count;
} lingering;

/* For a socket that is about to be closed. It keeps a copy of it, if the client is still there. */
void linger_on(lingering *all, int fd);
/* Closes those whose time is up. */
void linger_expire(lingering *all);
/* Closes all, and takes no more. */
void linger_no_more(lingering *all);
