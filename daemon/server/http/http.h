/* What the daemon serves over HTTP: everything on the port of --http, and /metrics and /healthz on that of
 * --metrics. Both run on the loop, so an answer also shows that the loop turns. */
#pragma once

#include "daemon/server/http/events.h"
#include "daemon/server/http/exchange.h"
#include "daemon/server/http/metrics.h"

typedef struct {
    uv_loop_t *loop;
    engine *engine;
    allow_list *allowed;
    own_names names;
    metric_sources sources;
    bool is_stopping;
    exchanges exchanges;
    events events;
    listener api;
    listener monitoring;
} http;

/* Give `events.observer` to the engine, and then call http_attach(), before the loop runs. */
void http_init(http *h, uv_loop_t *loop, allow_list *allowed, uint64_t event_interval_ms);
void http_attach(http *h, engine *e, const cursors *followed);
/* On failure, errno says why. `tls` may be NULL, and is borrowed. */
bool http_serve(http *h, const struct sockaddr_storage *where, own_names names, const tls_identity *tls);
bool http_serve_metrics(http *h, const struct sockaddr_storage *where);

void http_turn(http *h);
/* Whether the loop must turn again without sleeping. */
bool http_is_due(const http *h);
/* From now on, requests are told that the daemon is stopping. */
void http_refuse_more(http *h);
/* Whether every response has left. */
bool http_is_settled(const http *h);
/* These two come before and after the loop's handles are closed. */
void http_wind_down(http *h);
void http_fini(http *h);
