/* Calls an engine with no sockets and no event loop, for the unit tests and the fuzzer. It aborts if it
 * cannot. */
#pragma once

#include "daemon/replication/replication.h"

#include "daemon/engine/engine.h"

#include <semaphore.h>

typedef struct caller caller;

/* A request, and what came of it. */
typedef struct {
    request request;
    caller *caller;
    buffer message;
    size_t answer_number; /* counting from 1, or 0 until it is answered */
    buffer reply;
    unpacker unpacker;
    object fields; /* of the reply, if there was one */
} exchange;

struct caller {
    engine *engine;
    replication replication;
    sem_t woken;
    buffer exchanges; /* of exchange * */
    size_t answers;
};

/* The engine keeps nothing on disk, and has the default model. `o` may be NULL. */
void caller_init(caller *c, size_t threads, size_t max_memory_bytes, observer *o);
void caller_fini(caller *c);
/* With no sender, the message is pushed. The result lasts until caller_fini(). */
const exchange *caller_submit(caller *c, const char *sender, unsigned rights, span message);
/* Gives the engine a turn, and then sleeps for as long as it allows. */
void caller_turn(caller *c);
/* Turns until every request is answered. */
void caller_settle(caller *c);
