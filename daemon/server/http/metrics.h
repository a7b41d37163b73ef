/* What the daemon counts about itself, in Prometheus's text format. */
#pragma once

#include "daemon/engine/engine.h"
#include "daemon/replication/cursors.h"

typedef struct {
    const engine *engine;
    const cursors *cursors;
    const uint64_t *refused_connections;
    int64_t started_ms;
} metric_sources;

void metrics_write(const metric_sources *from, buffer *out);
