/* libmicrohttpd calls on_step() once for a request's headers, once for each piece of its body, and then in
 * every run until it is given a response.
 *
 * A turn of the loop has two rounds. The first reads and hands over all the requests that are ready. The
 * second sends the responses that there are by then, and suspends the other connections, which a later
 * response resumes. Keeping the rounds apart does two things. A response that is sent to a sleeping client
 * wakes it, which costs as much as a prediction, and responses that leave together share that. And a
 * connection that is suspended in the call that ends its request is read again when it resumes, so that a
 * client that has closed its sending side would lose its response.
 *
 * The library's own time-out only measures silence, so a client could hold a connection for ever by sending a
 * byte now and then. Each connection therefore has a deadline while it is the client's turn. And when the
 * connections run out, the one that has kept us waiting longest makes way. */
#include "daemon/server/http/listener.h"

#include "daemon/base/discard.h"
#include "daemon/server/http/json_bodies.h"

#include <poll.h>
#include <sys/resource.h>

enum {
    MOST_CONNECTIONS = 4096,
    SPARE_CONNECTIONS = 32, /* for those that are closing */
    REQUEST_MS = 10000,
    BODY_BYTES_PER_MS = 16, /* each so many bytes of a body extend the deadline by 1 ms */
    IDLE_S = 60,
    DEADLINE_CHECK_MS = 500,
    SMALL_BYTES = 64 << 10,
    MOST_HELD_BYTES = 256 << 20,
};

static uint64_t now_ms(const listener *l) {
    return uv_now(l->poll.loop);
}

static int socket_of(struct MHD_Connection *mhd) {
    return MHD_get_connection_info(mhd, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

static connection *connection_of(struct MHD_Connection *mhd) {
    return MHD_get_connection_info(mhd, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

/* A `from_now_ms` of 0 removes the deadline. */
static void set_deadline(connection *c, uint64_t from_now_ms) {
    listener *l = c->listener;
    if (c->deadline_ms != 0)
        TAILQ_REMOVE(&l->awaited, c, link);
    c->deadline_ms = from_now_ms > 0 ? now_ms(l) + from_now_ms : 0;
    if (c->deadline_ms != 0)
        TAILQ_INSERT_TAIL(&l->awaited, c, link);
}

static void write_past_library(const connection *c, span text) {
    if (c->listener->has_tls)
        tls_send(MHD_get_connection_info(c->mhd, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session, text);
    else
        send(socket_of(c->mhd), text.data, text.size, MSG_DONTWAIT | MSG_NOSIGNAL);
}

/* The library cannot respond in the middle of a request. */
static void interrupt(connection *c, unsigned status, const fault *f) {
    scoped_buffer text = {0};
    response_write_error(status, f, &text);
    write_past_library(c, buffer_span(&text));
}

/* The library then finds the connection closed. */
static void cut_off(connection *c) {
    c->is_cut_off = true;
    c->listener->connection_count--;
    set_deadline(c, 0);
    shutdown(socket_of(c->mhd), SHUT_RDWR);
}

static void on_deadline_timer(uv_timer_t *timer) {
    static const fault too_slow = {FAULT_BAD_REQUEST, "the request came too slowly: it has 10 seconds, and "
                                                      "one more for every 16 kB of its body"};
    listener *l = timer->data;
    for (connection *c = TAILQ_FIRST(&l->awaited), *next; c != NULL; c = next) {
        next = TAILQ_NEXT(c, link);
        if (c->deadline_ms > now_ms(l))
            continue;
        if (c->has_begun)
            interrupt(c, MHD_HTTP_REQUEST_TIMEOUT, &too_slow);
        cut_off(c);
    }
    linger_expire(&l->lingering);
    if (l->connection_count == 0 && l->lingering.count == 0)
        uv_timer_stop(timer);
}

static connection *open_connection(listener *l, struct MHD_Connection *mhd) {
    connection *c = calloc(1, sizeof *c);
    if (c == NULL)
        return NULL;
    *c = (connection){l, mhd};
    if (++l->connection_count > l->most_connections && !TAILQ_EMPTY(&l->awaited))
        cut_off(TAILQ_FIRST(&l->awaited));
    set_deadline(c, REQUEST_MS);
    if (!uv_is_active((uv_handle_t *)&l->deadline_timer))
        uv_timer_start(&l->deadline_timer, on_deadline_timer, DEADLINE_CHECK_MS, DEADLINE_CHECK_MS);
    return c;
}

static void on_connection(void *context, struct MHD_Connection *mhd, void **own,
                          enum MHD_ConnectionNotificationCode event) {
    listener *l = context;
    connection *c = *own;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        *own = open_connection(l, mhd);
        if (l->has_tls)
            handshakes_add(&l->handshakes, mhd);
        return;
    }
    /* At its limit of connections the library stops listening, and starts again only in a later run. */
    l->is_due = true;
    handshakes_forget(&l->handshakes, mhd);
    if (c == NULL)
        return;
    linger_on(&l->lingering, socket_of(mhd));
    set_deadline(c, 0);
    l->connection_count -= !c->is_cut_off;
    free(c);
}

static void *on_first_line(void *, const char *, struct MHD_Connection *mhd) {
    connection *c = connection_of(mhd);
    if (c == NULL || c->is_cut_off)
        return NULL;
    c->has_begun = true;
    set_deadline(c, REQUEST_MS);
    return c;
}

/* No path of ours needs an escape, and a decoded %00 would cut a model's name short. */
static size_t keep_escapes(void *, struct MHD_Connection *, char *text) {
    return strlen(text);
}

static bool check_body_size(uint64_t bytes, fault *f) {
    return bytes <= MAX_MESSAGE_BYTES ||
           fail(f, FAULT_TOO_LARGE, "the body is over the limit of %d bytes (16 MiB)", MAX_MESSAGE_BYTES);
}

/* RFC 9112 has a server accept a whole URL, as clients send it to a proxy. */
static void take_target(connection *c, const char *target) {
    c->path = target;
    if (strncasecmp(target, "http://", strlen("http://")) != 0 &&
        strncasecmp(target, "https://", strlen("https://")) != 0)
        return;
    const char *host = strstr(target, "//") + strlen("//");
    c->authority = (span){host, strcspn(host, "/")};
    c->path = host[c->authority.size] != '\0' ? host + c->authority.size : "/";
}

static bool take_piece(connection *c, span piece) {
    size_t size = c->body.size + piece.size;
    fault f = {FAULT_OUT_OF_MEMORY, "out of memory"};
    if (!check_body_size(size, &f) || !connection_check_room(c, size, &f) ||
        !buffer_append(&c->body, piece.data, piece.size)) {
        interrupt(c, status_of_fault(f.code), &f);
        return false;
    }
    connection_hold(c, size);
    c->deadline_ms =
        size_min(c->deadline_ms + piece.size / BODY_BYTES_PER_MS, now_ms(c->listener) + REQUEST_MS);
    return true;
}

static void hand_over(connection *c) {
    listener *l = c->listener;
    c->was_handed_over = true;
    l->unanswered++;
    l->has_new_requests = true;
    c->round = l->round;
    set_deadline(c, 0);
    l->handlers.on_request(l->handlers.context, c);
}

static enum MHD_Result on_step(void *, struct MHD_Connection *mhd, const char *path, const char *method,
                               const char *version, const char *piece, size_t *piece_size, void **own) {
    connection *c = *own;
    if (c == NULL || c->is_cut_off)
        return MHD_NO;
    if (c->method == NULL) {
        c->method = method;
        c->may_be_probed = strcmp(version, MHD_HTTP_VERSION_1_0) != 0;
        take_target(c, path);
        c->listener->handlers.on_headers(c->listener->handlers.context, c);
    } else if (*piece_size > 0) {
        if (!take_piece(c, (span){piece, *piece_size}))
            return MHD_NO;
        *piece_size = 0;
    } else if (!c->was_handed_over) {
        hand_over(c);
    }
    if (c->was_handed_over && c->round == c->listener->round)
        return MHD_YES;
    if (c->was_handed_over && c->status == 0)
        connection_suspend(c);
    if (c->status == 0)
        return MHD_YES;
    set_deadline(c, 0);
    return c->response ? MHD_queue_response(mhd, c->status, c->response) : MHD_NO;
}

static void on_completed(void *context, struct MHD_Connection *mhd, void **own,
                         enum MHD_RequestTerminationCode) {
    listener *l = context;
    connection *c = *own;
    if (c == NULL)
        return;
    if (c->response != NULL)
        MHD_destroy_response(c->response);
    discard(c->body.data);
    l->held_bytes -= c->held_bytes;
    l->unanswered -= c->was_handed_over;
    set_deadline(c, 0);
    *c = (connection){l, mhd, .is_cut_off = c->is_cut_off};
    if (!c->is_cut_off)
        set_deadline(c, IDLE_S * 1000);
    *own = NULL;
}

const char *connection_header(const connection *c, const char *name) {
    return MHD_lookup_connection_value(c->mhd, MHD_HEADER_KIND, name);
}

bool connection_check_length(const connection *c, fault *f) {
    const char *length = connection_header(c, MHD_HTTP_HEADER_CONTENT_LENGTH);
    return length == NULL || check_body_size(strtoull(length, NULL, 10), f);
}

void connection_respond(connection *c, unsigned status, struct MHD_Response *response) {
    c->status = status;
    c->response = response;
    connection_resume(c);
}

bool connection_check_room(const connection *c, size_t bytes, fault *f) {
    size_t by_others = c->listener->held_bytes - c->held_bytes;
    size_t wanted = size_min(bytes, MAX_MESSAGE_BYTES); /* so that a reply of any size can go at some time */
    if (bytes > SMALL_BYTES && by_others + wanted > MOST_HELD_BYTES)
        return fail(f, FAULT_BUSY, "other large requests and replies take the limit of 256 MiB");
    return true;
}

void connection_hold(connection *c, size_t bytes) {
    c->listener->held_bytes += bytes - c->held_bytes;
    c->held_bytes = bytes;
}

/* A client that has closed its side may still be waiting. Only one that has gone answers with a reset. */
bool connection_has_left(connection *c) {
    struct pollfd look = {socket_of(c->mhd), POLLRDHUP};
    if (poll(&look, 1, 0) != 1)
        return false;
    if (c->may_be_probed)
        write_past_library(c, span_of("HTTP/1.1 100 Continue\r\n\r\n"));
    c->may_be_probed = false;
    return (look.revents & (POLLHUP | POLLERR)) != 0;
}

void connection_suspend(connection *c) {
    c->is_suspended = true;
    MHD_suspend_connection(c->mhd);
}

void connection_resume(connection *c) {
    if (!c->is_suspended)
        return;
    c->is_suspended = false;
    c->listener->is_due = true;
    MHD_resume_connection(c->mhd);
}

static void on_readable(uv_poll_t *poll, int, int) {
    ((listener *)poll->data)->is_due = true;
}

static void on_library_timer(uv_timer_t *timer) {
    ((listener *)timer->data)->is_due = true;
}

/* The second round takes two runs: the library asks for the responses in one, and sends them in the next. */
static void run_rounds(listener *l) {
    l->round++;
    l->has_new_requests = false;
    MHD_run(l->daemon);
    if (!l->has_new_requests)
        return;
    l->round++;
    MHD_run(l->daemon);
    MHD_run(l->daemon);
}

void listener_turn(listener *l) {
    MHD_UNSIGNED_LONG_LONG wait_ms = 0;
    if (!l->is_due)
        return;
    l->is_due = false;
    run_rounds(l);
    handshakes_park(&l->handshakes);
    if (MHD_get_timeout(l->daemon, &wait_ms) == MHD_NO)
        return;
    if (wait_ms == 0)
        l->is_due = true;
    else
        uv_timer_start(&l->library_timer, on_library_timer, wait_ms, 0);
}

/* Half of the descriptors stay for ZeroMQ and the store. */
static size_t connection_limit(void) {
    struct rlimit files = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &files);
    return size_min(files.rlim_cur / 2, MOST_CONNECTIONS);
}

bool listener_start(listener *l, uv_loop_t *loop, const struct sockaddr_storage *where,
                    const tls_identity *tls, handlers on) {
    *l = (listener){on, .has_tls = tls != NULL, .most_connections = connection_limit()};
    TAILQ_INIT(&l->awaited);
    unsigned flags = MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME;
    flags |= where->ss_family == AF_INET6 ? MHD_USE_IPv6 : 0;
    flags |= tls != NULL ? MHD_USE_TLS : 0;
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_SOCK_ADDR, 0, (void *)where},
        {MHD_OPTION_CONNECTION_LIMIT, (intptr_t)l->most_connections + SPARE_CONNECTIONS},
        {MHD_OPTION_CONNECTION_TIMEOUT, IDLE_S},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)on_connection, l},
        {MHD_OPTION_URI_LOG_CALLBACK, (intptr_t)on_first_line},
        {MHD_OPTION_UNESCAPE_CALLBACK, (intptr_t)keep_escapes},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_completed, l},
        {tls ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, tls ? tls->certificate.data : NULL},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, tls ? tls->key.data : NULL},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, TLS_PRIORITIES},
        {MHD_OPTION_END},
    };
    if (tls != NULL && !handshakes_init(&l->handshakes, loop, &l->is_due))
        return false;
    l->daemon = MHD_start_daemon(flags, 0, NULL, NULL, on_step, l, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    if (l->daemon == NULL)
        return false;
    l->lingering.loop = loop;
    l->poll.data = l->library_timer.data = l->deadline_timer.data = l;
    uv_timer_init(loop, &l->library_timer);
    uv_timer_init(loop, &l->deadline_timer);
    uv_poll_init(loop, &l->poll, MHD_get_daemon_info(l->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd);
    uv_poll_start(&l->poll, UV_READABLE, on_readable);
    return true;
}

void listener_stop(listener *l) {
    handshakes_stop(&l->handshakes);
    if (l->daemon != NULL)
        MHD_stop_daemon(l->daemon);
}
