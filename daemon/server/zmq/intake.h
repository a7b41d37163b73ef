/* Reading the request and ingest sockets into the engine, a bounded turn at a time. */
#pragma once

#include "daemon/server/zmq/gate.h"
#include "daemon/server/zmq/replies.h"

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
