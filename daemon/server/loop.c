#include "daemon/server/loop.h"

#include "daemon/base/log.h"

#include <malloc.h>
#include <signal.h>

enum {
    TRIM_MS = 10000,
    BUSY_BYTES = 8 << 20, /* of messages between two trims */
    DISCONNECT_CHECK_MS = 100,
    STOP_POLL_MS = 5,
    DRAIN_QUIET_MS = 30,
    DRAIN_DEADLINE_MS = 3000,
    PUBLISH_DEADLINE_MS = 500,
};

static void ignore_poll(uv_poll_t *, int, int) {
}

static void ignore_idle(uv_idle_t *) {
}

static void ignore_timer(uv_timer_t *) {
}

/* Freed memory goes back to the system once the daemon is no longer busy. */
static void on_trim_timer(uv_timer_t *timer) {
    loop_driver *d = timer->loop->data;
    size_t bytes_so_far = d->intake->bytes + d->http->exchanges.bytes;
    size_t bytes = bytes_so_far - d->bytes_at_last_trim;
    if (bytes < BUSY_BYTES && (bytes > 0 || d->was_used))
        malloc_trim(0);
    d->was_used = bytes > 0;
    d->bytes_at_last_trim = bytes_so_far;
}

static void on_disconnect_timer(uv_timer_t *timer) {
    loop_driver *d = timer->loop->data;
    intake_check_disconnects(d->intake);
    exchanges_check_disconnects(&d->http->exchanges);
}

static void watch_for_disconnects(loop_driver *d) {
    bool any_at_work = !LIST_EMPTY(&d->intake->at_work) || !LIST_EMPTY(&d->http->exchanges.at_work);
    if (any_at_work && !uv_is_active((uv_handle_t *)&d->disconnect_timer))
        uv_timer_start(&d->disconnect_timer, on_disconnect_timer, DISCONNECT_CHECK_MS, 0);
}

static void enter_phase(loop_driver *d, phase next) {
    d->phase = next;
    d->phase_began_ms = d->last_push_ms = uv_now(d->stop_timer.loop);
}

/* Closing the ingest socket would discard its queue, and unbinding the request socket would make replies
 * fail. So: unbind ingest, drain it, commit, reply, publish, and only then close. */
static void on_signal(uv_signal_t *handle, int number) {
    loop_driver *d = handle->loop->data;
    if (d->phase != PHASE_SERVING)
        return;
    log_line(LOG_NEWS, "stopping on %s", number == SIGINT ? "SIGINT" : "SIGTERM");
    enter_phase(d, PHASE_DRAINING);
    http_refuse_more(d->http);
    notify_stopping(d->notifier);
    sockets_stop_ingest(d->sockets);
    engine_wind_down(d->engine);
    uv_timer_start(&d->stop_timer, ignore_timer, STOP_POLL_MS, STOP_POLL_MS);
}

static void wake_on(uv_loop_t *loop, uv_poll_t *poll, void *socket) {
    uv_poll_init(loop, poll, socket_fd(socket));
    uv_poll_start(poll, UV_READABLE, ignore_poll);
}

static void watch_new_socket(uv_handle_t *closed) {
    loop_driver *d = closed->loop->data;
    if (!d->has_stopped && !d->has_failed)
        wake_on(closed->loop, &d->polls[SOCKET_PUBLISH], d->sockets->sockets[SOCKET_PUBLISH]);
}

/* ZeroMQ cannot drop just one subscriber. So all are dropped, and those that are allowed come back by
 * themselves. */
static void drop_subscribers(loop_driver *d) {
    uv_handle_t *poll = (uv_handle_t *)&d->polls[SOCKET_PUBLISH];
    if (!uv_is_closing(poll))
        uv_close(poll, watch_new_socket);
    d->has_failed = !sockets_renew_publishing(d->sockets, &d->failure);
    publisher_take_socket(d->publisher, d->sockets->sockets[SOCKET_PUBLISH]);
}

static void on_hangup(uv_signal_t *handle, int) {
    loop_driver *d = handle->loop->data;
    fault f = {FAULT_BAD_REQUEST, "the daemon has no list of keys"};
    if (d->allowed->path == NULL || !allow_list_read(d->allowed, d->allowed->path, &f)) {
        log_line(LOG_FAILURE, "nothing was reloaded: %s", f.message);
        return;
    }
    if (d->allowed->has_other_readers)
        drop_subscribers(d);
    log_line(LOG_NEWS, "reloaded %s: %zu allowed", d->allowed->path, dict_count(&d->allowed->grants));
}

static void advance_draining(loop_driver *d, uint64_t now_ms) {
    if (d->intake->pushes != d->pushes_seen)
        d->last_push_ms = now_ms;
    d->pushes_seen = d->intake->pushes;
    bool unread = socket_readable(d->sockets->sockets[SOCKET_INGEST]);
    bool is_drained = !unread && now_ms - d->last_push_ms >= DRAIN_QUIET_MS && engine_is_settled(d->engine);
    if (!is_drained && now_ms - d->phase_began_ms < DRAIN_DEADLINE_MS)
        return;
    d->lost_pushes = unread;
    engine_abandon_requests(d->engine);
    enter_phase(d, PHASE_SETTLING);
}

static void advance_stop(loop_driver *d, uv_loop_t *loop) {
    if (d->phase == PHASE_DRAINING)
        advance_draining(d, uv_now(loop));
    if (d->phase == PHASE_SETTLING && engine_is_settled(d->engine)) {
        if (d->lost_pushes || engine_count(d->engine).abandoned_pushes > 0)
            log_line(LOG_CAUTION, "pushed messages were still waiting after %d ms, and are lost",
                     DRAIN_DEADLINE_MS);
        publisher_note_changes(d->publisher, true);
        enter_phase(d, PHASE_PUBLISHING);
    }
    bool has_sent_all = publisher_is_settled(d->publisher) && http_is_settled(d->http);
    bool has_published = has_sent_all || uv_now(loop) - d->phase_began_ms > PUBLISH_DEADLINE_MS;
    if (d->phase == PHASE_PUBLISHING && has_published && engine_is_settled(d->engine))
        uv_stop(loop);
}

static bool reads(const loop_driver *d, socket_role role) {
    return d->phase == PHASE_SERVING || (d->phase == PHASE_DRAINING && role == SOCKET_INGEST);
}

/* A socket's descriptor signals only edges, and any send can swallow one. So all the work is done here, just
 * before the loop would sleep, and the sockets are asked last whether it may. */
static void on_before_sleep(uv_prepare_t *handle) {
    static const socket_role inputs[] = {SOCKET_RPC, SOCKET_INGEST};
    loop_driver *d = handle->loop->data;
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        if (reads(d, inputs[i]))
            intake_turn(d->intake, inputs[i]);
    http_turn(d->http);
    int64_t wait_ms = engine_turn(d->engine);
    bool more = wait_ms == 0;
    if (!more)
        uv_timer_start(&d->engine_timer, ignore_timer, (uint64_t)wait_ms, 0);
    watch_for_disconnects(d);
    more |= publisher_turn(d->publisher);
    if (d->publisher->needs_new_socket)
        drop_subscribers(d);
    more |= gate_turn(d->gate);
    more |= http_is_due(d->http);
    if (d->has_failed || engine_failure(d->engine) != NULL)
        uv_stop(handle->loop);
    else if (d->phase != PHASE_SERVING)
        advance_stop(d, handle->loop);
    for (size_t i = COUNT_OF(inputs); i-- > 0;)
        more |= intake_is_ready(d->intake, inputs[i]) && reads(d, inputs[i]);
    if (more)
        uv_idle_start(&d->stay_awake, ignore_idle);
    else
        uv_idle_stop(&d->stay_awake);
}

void loop_catch_signals(loop_driver *d, uv_loop_t *loop) {
    static const int signals[] = {SIGTERM, SIGINT, SIGHUP};
    loop->data = d;
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        uv_signal_init(loop, &d->signals[i]);
        uv_signal_start(&d->signals[i], signals[i] == SIGHUP ? on_hangup : on_signal, signals[i]);
    }
}

void loop_run(loop_driver *d, uv_loop_t *loop) {
    for (int role = 0; role < SOCKET_ROLES; role++)
        wake_on(loop, &d->polls[role], d->sockets->sockets[role]);
    if (d->gate->socket != NULL)
        wake_on(loop, &d->polls[SOCKET_ROLES], d->gate->socket);
    uv_idle_init(loop, &d->stay_awake);
    uv_prepare_init(loop, &d->before_sleep);
    uv_prepare_start(&d->before_sleep, on_before_sleep);
    uv_timer_init(loop, &d->stop_timer);
    uv_timer_init(loop, &d->engine_timer);
    uv_timer_init(loop, &d->disconnect_timer);
    uv_timer_init(loop, &d->trim_timer);
    uv_timer_start(&d->trim_timer, on_trim_timer, TRIM_MS, TRIM_MS);
    uv_run(loop, UV_RUN_DEFAULT);
    d->has_stopped = true;
}
