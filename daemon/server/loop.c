/* One turn of the loop, and the order of a clean stop. */
#include "daemon/base/log.h"
#include "daemon/server/server.h"

#include <malloc.h>
#include <signal.h>
#include <time.h>

enum {
    CHORE_MS = 10000,
    BUSY_BYTES = 8 << 20, /* of messages between two chores */
    /* Not at once after a start: producers that waited for the daemon get in first. */
    EXPIRY_ROUNDS = 60,
    STOP_POLL_MS = 5,
    DRAIN_QUIET_MS = 30,
    DRAIN_DEADLINE_MS = 3000,
    PUBLISH_DEADLINE_MS = 3500,
};

static void ignore_poll(uv_poll_t *handle, int status, int events) {
    (void)handle, (void)status, (void)events;
}

static void ignore_idle(uv_idle_t *handle) {
    (void)handle;
}

static void ignore_timer(uv_timer_t *handle) {
    (void)handle;
}

static void on_chores(uv_timer_t *timer) {
    server *s = timer->loop->data;
    uint64_t now_ms = uv_now(&s->loop);
    transfers_expire(&s->transfers, now_ms - size_min(now_ms, TRANSFER_IDLE_MS));
    if (s->intake_bytes < BUSY_BYTES && (s->intake_bytes > 0 || s->was_used))
        malloc_trim(0);
    s->was_used = s->intake_bytes > 0;
    s->intake_bytes = 0;
    if (++s->chore_rounds % EXPIRY_ROUNDS != 0)
        return;
    DICT_EACH (entry, e, &s->catalog.entries)
        if (producers_expire(&e->model->producers, time(NULL)))
            catalog_note(s, e);
}

/* Closing the ingest socket would discard its queue, and unbinding the request socket would make replies
 * fail. So: unbind ingest, drain it, commit, reply, and only then close. */
static void on_signal(uv_signal_t *handle, int number) {
    server *s = handle->loop->data;
    if (s->phase != PHASE_SERVING)
        return;
    log_line(LOG_NEWS, "stopping on %s", number == SIGINT ? "SIGINT" : "SIGTERM");
    s->phase = PHASE_DRAINING;
    notify_stopping(s);
    s->stop_asked_ms = s->last_push_ms = uv_now(&s->loop);
    sockets_stop_ingest(&s->sockets);
    jobs_cancel(s);
    uv_timer_start(&s->stop_timer, ignore_timer, STOP_POLL_MS, STOP_POLL_MS);
}

static void on_hangup(uv_signal_t *handle, int number) {
    (void)number;
    gate_reload(handle->loop->data);
}

static void advance_stop(server *s) {
    uint64_t now_ms = uv_now(&s->loop);
    uint64_t spent_ms = now_ms - s->stop_asked_ms;
    if (s->phase == PHASE_DRAINING) {
        bool unread = socket_readable(s->sockets.sockets[SOCKET_INGEST]);
        if ((unread || now_ms - s->last_push_ms < DRAIN_QUIET_MS) && spent_ms < DRAIN_DEADLINE_MS)
            return;
        if (unread)
            log_line(LOG_CAUTION, "pushed messages were still unread after %d ms, and are lost",
                     DRAIN_DEADLINE_MS);
        s->phase = PHASE_SETTLING;
        journal_ticket(&s->journal);
        publisher_note_changes(s);
    } else if (journal_is_settled(&s->journal) &&
               ((s->jobs.count == 0 && publisher_is_settled(s)) || spent_ms > PUBLISH_DEADLINE_MS)) {
        uv_stop(&s->loop);
    }
}

static bool has_input(server *s, socket_role role) {
    return socket_readable(s->sockets.sockets[role]) && intake_is_open(s, role);
}

/* A socket's descriptor signals only edges, and any send can swallow one. So all the work is done here, just
 * before the loop would sleep, and the sockets are asked last whether it may. */
static void on_before_sleep(uv_prepare_t *handle) {
    server *s = handle->loop->data;
    writer *w = &s->journal.writer;
    intake_turn(s, SOCKET_RPC);
    intake_turn(s, SOCKET_INGEST);
    bool more = jobs_turn(s);
    more |= journal_turn(&s->journal);
    replies_flush(&s->replies, w->done_ticket);
    more |= publisher_turn(s);
    more |= gate_turn(s);
    if (s->phase != PHASE_SERVING)
        advance_stop(s);
    more |= has_input(s, SOCKET_INGEST);
    more |= has_input(s, SOCKET_RPC);
    if (more)
        uv_idle_start(&s->stay_awake, ignore_idle);
    else
        uv_idle_stop(&s->stay_awake);
}

void loop_wake_on(server *s, uv_poll_t *poll, void *socket) {
    uv_poll_init(&s->loop, poll, socket_fd(socket));
    uv_poll_start(poll, UV_READABLE, ignore_poll);
}

void loop_start(server *s) {
    for (int role = 0; role < SOCKET_ROLES; role++)
        loop_wake_on(s, &s->polls[role], s->sockets.sockets[role]);
    static const int signals[] = {SIGTERM, SIGINT, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        uv_signal_init(&s->loop, &s->signals[i]);
        uv_signal_start(&s->signals[i], signals[i] == SIGHUP ? on_hangup : on_signal, signals[i]);
    }
    uv_idle_init(&s->loop, &s->stay_awake);
    uv_prepare_init(&s->loop, &s->before_sleep);
    uv_prepare_start(&s->before_sleep, on_before_sleep);
    uv_timer_init(&s->loop, &s->stop_timer);
    uv_timer_init(&s->loop, &s->expiry_timer);
    expiry_start(s);
    uv_timer_init(&s->loop, &s->chores);
    uv_timer_start(&s->chores, on_chores, CHORE_MS, CHORE_MS);
}
