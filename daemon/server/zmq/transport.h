/* Requests over ZeroMQ: the sockets, who is admitted, replies, and reading. */
#pragma once

#include "daemon/engine/engine.h"
#include "daemon/server/access/allow_list.h"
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

/* A zeroed one is for a daemon without an allow list, and lets everyone do everything. */
typedef struct {
    void *socket;
    allow_list *allowed;
    uint64_t admitted; /* connections so far */
} gate;

/* Open it before the other sockets, and close it after them. */
bool gate_open(gate *g, void *context, allow_list *allowed, fault *f);
void gate_close(gate *g);
/* Answers some handshakes, and says whether more are waiting. */
bool gate_turn(gate *g);
/* What the sender of a message may do now. */
const grant *gate_grant(const gate *g, const zmq_msg_t *frame);
/* A unique name for the connection that a message came by, if the daemon has keys. NULL for a message that
 * ZeroMQ generated itself. */
const char *gate_connection_of(const zmq_msg_t *frame);

enum { UNSENT_COUNTERS = 1024 };

typedef struct {
    void *socket;
    size_t max_memory_bytes;
    atomic_size_t all_unsent;
    /* Bytes that ZeroMQ holds for clients, by a hash of the client. Its own thread counts them down. */
    atomic_size_t unsent[UNSENT_COUNTERS];
} replies;

/* The envelope is the frames to send back, each preceded by its size. False if the reply was dropped. */
bool replies_send(replies *all, span envelope, reply *r);

static inline span envelope_client(span envelope) {
    span client = {"", 0};
    span_take_sized(&envelope, &client);
    return client;
}

typedef struct {
    engine *engine;
    const sockets *sockets;
    const gate *gate;
    replies replies;
    size_t bytes; /* of all that was read */
    uint64_t pushes;
    LIST_HEAD(, received) at_work; /* requests that the engine has yet to finish, the latest first */
} intake;

/* Call it before the engine gets a request, and keep `in` until ZeroMQ's context has ended. */
void intake_init(intake *in, engine *e, const sockets *listening, const gate *g);
void intake_turn(intake *in, socket_role role);
/* Abandons the requests whose clients have gone. Call it now and then while any are at work. */
void intake_check_disconnects(intake *in);
/* Whether a turn would read something. */
bool intake_is_ready(const intake *in, socket_role role);
