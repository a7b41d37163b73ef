/* The daemon: one libuv loop, which alone changes models. */
#pragma once

#include "daemon/engine/catalog.h"
#include "daemon/engine/transfers.h"
#include "daemon/replication/replication.h"
#include "daemon/server/http/metrics.h"
#include "daemon/server/options.h"
#include "daemon/server/publish/publisher.h"
#include "daemon/server/zmq/gate.h"
#include "daemon/server/zmq/sockets.h"
#include "daemon/store/journal.h"

typedef enum { PHASE_SERVING, PHASE_DRAINING, PHASE_SETTLING } phase;

struct server {
    const options *options;
    uv_loop_t loop; /* its data is the server */
    sockets sockets;
    catalog catalog;
    journal journal;
    replies replies;
    publisher publisher;
    jobs jobs;
    transfers transfers;
    gate gate;
    metrics metrics;
    http http;

    /* Reused from one request to the next. */
    unpacker unpacker;
    unpacker relayed_unpacker;
    batch batch;
    workspace workspace;
    budget budget;
    account account;
    reply unread; /* for pushed messages */

    uint64_t unlogged_rejections;
    uint64_t next_rejection_log_ms;

    uint64_t started_ms;
    phase phase;
    bool closing;
    uint64_t stop_asked_ms;
    uint64_t last_push_ms;
    uv_poll_t polls[SOCKET_ROLES];
    uv_prepare_t before_sleep;
    uv_idle_t stay_awake;
    uv_signal_t signals[3];
    uv_timer_t notify_timer;
    uv_timer_t chores;
    uv_timer_t expiry_timer;
    uv_timer_t stop_timer;
    uint64_t chore_rounds;
    size_t intake_bytes; /* since the last chores */
    bool was_used;
};

/* Serves until a signal or a failed commit stops it. */
bool server_run(const options *o, fault *f);

/* For the parts of the loop. */
void loop_start(server *s);
/* Has the loop turn when a socket may have input. */
void loop_wake_on(server *s, uv_poll_t *poll, void *socket);
void notify_ready(server *s);
void notify_stopping(const server *s);
/* Lets keys expire for as long as any model has some. */
void expiry_start(server *s);
/* Reads and carries out a few messages from one socket. */
void intake_turn(server *s, socket_role role);
bool intake_is_open(const server *s, socket_role role);
