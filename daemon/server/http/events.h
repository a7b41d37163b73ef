/* Server-sent events: the models' versions, and their alarms. With no stream open it does nothing at all. */
#pragma once

#include "daemon/engine/engine.h"
#include "daemon/server/access/allow_list.h"
#include "daemon/server/http/listener.h"
#include "proto/curve/token.h"

typedef struct {
    observer observer; /* first, so that the engine's calls can find the rest */
    engine *engine;    /* NULL once the daemon is stopping */
    const allow_list *allowed;
    uint64_t interval_ms;
    dict changed; /* the names of the models, since the last round */
    LIST_HEAD(, event_stream) streams;
    size_t stream_count;
    uv_timer_t timer;
} events;

/* Give its observer to the engine, and then set `engine`. */
void events_init(events *all, uv_loop_t *loop, const allow_list *allowed, uint64_t interval_ms);
/* Responds with a stream, which lasts while the allow list, if there is one, lets that token read the same
 * models. */
void events_open_stream(events *all, connection *c, const token_digest *token);
/* Ends every stream. */
void events_stop(events *all);
