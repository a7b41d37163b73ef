/* The three listening sockets. */
#pragma once

#include "daemon/server/access/allow_list.h"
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
    const curve_key *key;
    const allow_list *allowed;
    int lock_fd;
} sockets;

void sockets_init(sockets *s);
/* With `activated`, the descriptors from 3 on are the sockets. With a key that is not empty, all three use
 * CURVE. The key and the list are borrowed. Call sockets_close() even if it fails. */
bool sockets_open(sockets *s, const address *where, bool activated, const curve_key *key,
                  const allow_list *allowed, fault *f);
/* Puts a new socket in the place of the one that publishes, which ends every subscriber's connection. */
bool sockets_renew_publishing(sockets *s, fault *f);
/* Takes no more pushed messages from the network. Those already received stay readable. */
void sockets_stop_ingest(sockets *s);
void sockets_close(sockets *s);
/* Waits for every socket of the context to be closed. */
void sockets_fini(sockets *s);

bool socket_readable(void *socket);
void socket_set(void *socket, int option, int value);
int socket_fd(void *socket);
