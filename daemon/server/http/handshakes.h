/* TLS handshakes that wait for their client.
 *
 * libmicrohttpd 0.9.75 counts a connection as ready for as long as its handshake lasts, so one slow client
 * would make the loop spin. Such a connection is therefore suspended after each run of the library, and
 * resumed when its socket is ready. */
#pragma once

#include <microhttpd.h>
#include <stdbool.h>
#include <sys/queue.h>
#include <uv.h>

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
