/* What the daemon counts about itself, in Prometheus's text format. */
#pragma once

#include "daemon/engine/engine.h"
#include "daemon/replication/cursors.h"
#include "daemon/server/http/listener.h"

typedef struct {
    const engine *engine;
    const cursors *cursors;
    const uint64_t *refused_connections;
    int64_t started_ms;
} metric_sources;

#define METRICS_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* The connection's grant says which models it hears of. With a pattern, it gets no figures of the whole
 * daemon. */
void metrics_respond(const metric_sources *from, connection *c);
