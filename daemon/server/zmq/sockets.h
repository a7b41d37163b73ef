/* The three listening sockets. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/curve/key.h"
#include "proto/wire/address.h"

#include <zmq.h>

typedef struct {
    void *context;
    void *sockets[SOCKET_ROLES];
    address bound;
    bool is_bound[SOCKET_ROLES];
    bool activated;
    int lock_fd;
} sockets;

void sockets_init(sockets *s);
/* With `activated`, the descriptors from 3 on are the sockets. With a key that is not empty, all three use
 * CURVE. Call sockets_close() even if it fails. */
bool sockets_open(sockets *s, const address *where, bool activated, const curve_key *key, fault *f);
/* Closes every subscriber's connection, and listens again. */
bool sockets_drop_subscribers(sockets *s, fault *f);
/* Takes no more pushed messages from the network. Those already received stay readable. */
void sockets_stop_ingest(sockets *s);
void sockets_close(sockets *s);
/* Waits for every socket of the context to be closed. */
void sockets_fini(sockets *s);

bool socket_readable(void *socket);
void socket_set(void *socket, int option, int value);
int socket_fd(void *socket);
