/* /metrics and /healthz. libmicrohttpd runs on the loop, so an answer also shows that the loop turns. */
#pragma once

#include "daemon/server/http/metrics.h"

#include <uv.h>

typedef struct {
    metric_sources sources;
    bool is_stopping;
    struct MHD_Daemon *daemon;
    uv_poll_t poll;
    uv_timer_t timer;
} http;

/* On failure, errno says why. */
bool http_start(http *h, uv_loop_t *loop, const struct sockaddr_storage *where, metric_sources sources);
/* Once the loop's handles are closed. Harmless on a zeroed one. */
void http_stop(http *h);
