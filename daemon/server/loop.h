/* The turns of the libuv loop, its signals, and the order of a clean stop. */
#pragma once

#include "daemon/server/http/http.h"
#include "daemon/server/notify.h"
#include "daemon/server/publish/publisher.h"

typedef enum { PHASE_SERVING, PHASE_DRAINING, PHASE_SETTLING, PHASE_PUBLISHING } phase;

typedef struct {
    /* The parts that the loop runs and stops. */
    engine *engine;
    sockets *sockets;
    intake *intake;
    gate *gate;
    allow_list *allowed;
    publisher *publisher;
    http *http;
    notifier *notifier;

    phase phase;
    uint64_t phase_began_ms;
    uint64_t last_push_ms;
    uint64_t pushes_seen;
    bool lost_pushes;
    size_t bytes_at_last_trim;
    bool was_used;
    bool has_stopped;
    bool has_failed; /* for a reason of its own, and not the engine's */
    fault failure;
    uv_poll_t polls[SOCKET_ROLES + 1];
    uv_prepare_t before_sleep;
    uv_idle_t stay_awake;
    uv_signal_t signals[3];
    uv_timer_t engine_timer;
    uv_timer_t trim_timer;
    uv_timer_t disconnect_timer;
    uv_timer_t stop_timer;
} loop_driver;

/* Catches the signals, which take effect once the loop runs. */
void loop_catch_signals(loop_driver *d, uv_loop_t *loop);
/* Runs until the daemon has stopped, or a commit has failed. The first eight fields must be set. */
void loop_run(loop_driver *d, uv_loop_t *loop);
