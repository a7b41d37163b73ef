/* Admits connections by their keys. It answers ZeroMQ's ZAP requests, without which CURVE admits any key. */
#pragma once

#include "daemon/engine/jobs.h"
#include "daemon/server/access.h"

#include <zmq.h>

typedef struct {
    void *socket; /* NULL if the daemon has no keys */
    dict allowed;
    uint64_t refused;
    uint64_t next_log_ms;
    uv_poll_t poll;
} gate;

/* Open it before the other sockets, and close it after them. */
bool gate_open(server *s, fault *f);
void gate_close(gate *g);
/* Answers some handshakes, and says whether more are waiting. */
bool gate_turn(server *s);
/* Reads the list again. A faulty one is reported, and the old one stays. */
void gate_reload(server *s);
/* What the sender of a message may do now. */
unsigned gate_rights(const gate *g, const zmq_msg_t *frame);
