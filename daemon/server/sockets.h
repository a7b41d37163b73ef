/* The three listening sockets. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/wire/address.h"

#include <zmq.h>

typedef struct {
    void *context;
    void *sockets[SOCKET_ROLES];
    address bound;
    bool is_bound[SOCKET_ROLES];
    int lock_fd;
} sockets;

/* Call sockets_close() even if it fails. */
bool sockets_open(sockets *s, const address *where, fault *f);
/* Takes no more pushed messages from the network. Those already received stay readable. */
void sockets_stop_ingest(sockets *s);
void sockets_close(sockets *s);

bool socket_readable(void *socket);
void socket_set(void *socket, int option, int value);
int socket_fd(void *socket);
