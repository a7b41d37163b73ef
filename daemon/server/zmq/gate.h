/* Admits connections by their keys. It answers ZeroMQ's ZAP requests, without which CURVE admits any key. */
#pragma once

#include "daemon/server/access/allow_list.h"
#include "daemon/server/zmq/sockets.h"

/* A zeroed one is for a daemon without keys, and lets everyone do everything. */
typedef struct {
    void *socket;
    allow_list *allowed;
} gate;

/* Open it before the other sockets, and close it after them. */
bool gate_open(gate *g, void *context, allow_list *allowed, fault *f);
void gate_close(gate *g);
/* Answers some handshakes, and says whether more are waiting. */
bool gate_turn(gate *g);
/* For when the list has been read again. */
void gate_note_reload(const gate *g, sockets *listening);
/* What the sender of a message may do now. */
unsigned gate_rights(const gate *g, const zmq_msg_t *frame);
