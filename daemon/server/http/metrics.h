/* What the daemon counts about itself, and the HTTP server that shows it. */
#pragma once

#include "daemon/engine/histogram.h"
#include "daemon/engine/jobs.h"

enum { MAX_OPERATIONS = 16 };

typedef struct {
    const char *name; /* NULL until it is first asked for */
    uint64_t pushed;
    histogram latency;
} operation_metrics;

typedef struct {
    operation_metrics operations[MAX_OPERATIONS];
    histogram commits;
    uint64_t refusals[FAULT_CODES];
} metrics;

/* In Prometheus's text format. */
void metrics_write(const server *s, buffer *out);

typedef struct {
    struct MHD_Daemon *daemon;
    uv_poll_t poll;
    uv_timer_t timer;
} http;

/* Does nothing unless the options name an address. */
bool http_start(server *s, fault *f);
/* Once the loop's handles are closed. */
void http_stop(http *h);
