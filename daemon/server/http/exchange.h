/* An operation over HTTP, from its JSON body through the engine to its response. */
#pragma once

#include "daemon/engine/engine.h"
#include "daemon/server/http/listener.h"
#include "daemon/server/http/routes.h"

typedef struct {
    uv_loop_t *loop;
    engine *engine;                /* NULL once the daemon is stopping, and takes no more */
    size_t bytes;                  /* of all bodies so far */
    LIST_HEAD(, exchange) at_work; /* those that the engine could abandon */
} exchanges;

/* Takes the connection's body over. The connection gets its response in time. */
void exchange_begin(exchanges *all, connection *c, const target *t);
/* Abandons the requests whose clients have gone. Call it now and then while any are at work. */
void exchanges_check_disconnects(exchanges *all);
