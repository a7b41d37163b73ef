/* Admits connections by their keys. It answers ZeroMQ's ZAP requests, without which CURVE admits any key. */
#pragma once

#include "daemon/server/zmq/access.h"
#include "daemon/server/zmq/sockets.h"

/* A zeroed one is for a daemon without keys, and lets everyone do everything. */
typedef struct {
    void *socket;
    const char *allow_path;
    dict allowed;
    uint64_t refused;
    int64_t next_log_ms;
} gate;

/* Open it before the other sockets, and close it after them. */
bool gate_open(gate *g, void *context, const char *allow_path, fault *f);
void gate_close(gate *g);
/* Answers some handshakes, and says whether more are waiting. */
bool gate_turn(gate *g);
/* Reads the list again. A faulty one is reported, and the old one stays. */
void gate_reload(gate *g, sockets *listening);
/* What the sender of a message may do now. */
unsigned gate_rights(const gate *g, const zmq_msg_t *frame);
