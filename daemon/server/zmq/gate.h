/* Admits connections by their keys. It answers ZeroMQ's ZAP requests, without which CURVE admits any key. */
#pragma once

#include "daemon/server/access/allow_list.h"
#include "daemon/server/zmq/sockets.h"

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
