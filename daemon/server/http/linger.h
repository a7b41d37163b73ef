/* Closing a socket while its client still sends would reset the connection, and the client would see a broken
 * pipe in place of the refusal that says why. So what it sends is read and dropped for a little while. */
#pragma once

#include <stdbool.h>
#include <sys/queue.h>
#include <uv.h>

/* Zero it, and set the loop. */
typedef struct {
    uv_loop_t *loop;
    LIST_HEAD(, lingerer) sockets;
    size_t count;
} lingering;

/* For a socket that is about to be closed. It keeps a copy of the descriptor, if the client is still there.
 */
void linger_on(lingering *all, int fd);
/* Closes those whose time is up. */
void linger_expire(lingering *all);
/* Closes all, and takes no more. */
void linger_no_more(lingering *all);
