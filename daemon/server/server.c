/* Starting the daemon's parts, handing each what it needs, and taking them down in reverse. */
#include "daemon/server/startup.h"

#include "daemon/base/log.h"
#include "daemon/replication/replication.h"
#include "daemon/server/loop.h"
#include "proto/base/cpu.h"

/* Only this file sees the whole. */
typedef struct {
    const options *options;
    uv_loop_t loop;
    uv_async_t wake;
    sockets sockets;
    allow_list allowed;
    gate gate;
    replication replication;
    publisher publisher;
    engine *engine;
    intake intake;
    tls_identity tls;
    http http;
    notifier notifier;
    loop_driver driver;
} server;

static void wake_loop(void *handle) {
    uv_async_send(handle);
}

static bool open_sockets(server *s, fault *f) {
    const options *o = s->options;
    listeners where;
    if (!listen_find(o, &where, f))
        return false;
    s->allowed.takes_only_tokens = o->key.text[0] == '\0';
    if (o->allow_path[0] != '\0' && !allow_list_read(&s->allowed, o->allow_path, f))
        return false;
    if (s->allowed.path != NULL && !gate_open(&s->gate, s->sockets.context, &s->allowed, f))
        return false;
    return sockets_open(&s->sockets, &where.address, where.activated, &o->key, &s->allowed, f);
}

static bool open_http(server *s, fault *f) {
    const options *o = s->options;
    http_address where;
    bool has_tls = o->tls_certificate_path[0] != '\0';
    if (o->http.text[0] == '\0')
        return true;
    if (!listen_find_http(o, &where, f))
        return false;
    if (has_tls && !tls_read(&s->tls, o->tls_certificate_path, o->tls_key_path, f))
        return false;
    return http_serve(&s->http, &where.socket, (own_names){o->http.place, !where.is_local},
                      has_tls ? &s->tls : NULL) ||
           fail(f, FAULT_SYSTEM, "cannot serve HTTP on %s: %s", address_host_and_port(&o->http),
                strerror(errno));
}

static bool start_engine(server *s, fault *f) {
    const options *o = s->options;
    int status = uv_async_init(&s->loop, &s->wake, NULL);
    if (status != 0)
        return fail(f, FAULT_SYSTEM, "cannot start the event loop: %s", uv_strerror(status));
    s->engine = engine_create(&(engine_options){.state_folder = o->state_folder,
                                                .max_memory_bytes = o->max_memory_bytes,
                                                .threads = o->threads,
                                                .default_settings = options_default_settings(o),
                                                .follower = &s->replication.follower,
                                                .observer = &s->publisher.observer,
                                                .wake = wake_loop,
                                                .context = &s->wake},
                              f);
    if (s->engine == NULL)
        return false;
    s->replication.engine = engine_parts(s->engine);
    s->publisher.engine = s->engine;
    http_attach(&s->http, s->engine, &s->replication.cursors);
    s->publisher.gate = &s->gate;
    publisher_take_socket(&s->publisher, s->sockets.sockets[SOCKET_PUBLISH]);
    intake_init(&s->intake, s->engine, &s->sockets, &s->gate);
    DICT_EACH (declaration, d, &o->declarations)
        if (!engine_declare(s->engine, dict_key(d), &d->settings, f))
            return false;
    return true;
}

static bool start_metrics(server *s, fault *f) {
    const options *o = s->options;
    struct sockaddr_storage where = {0};
    if (o->metrics.text[0] == '\0')
        return true;
    if (!listen_find_metrics(o, &where, f))
        return false;
    return http_serve_metrics(&s->http, &where) ||
           fail(f, FAULT_SYSTEM, "cannot serve metrics on %s: %s", o->metrics.text, strerror(errno));
}

static void announce(const server *s) {
    const options *o = s->options;
    size_t count = engine_model_count(s->engine);
    size_t bytes = engine_count(s->engine).model_bytes;
    size_t allowed = memory_limit_bytes();
    if (o->max_memory_bytes > allowed)
        log_line(LOG_CAUTION,
                 "max-memory is %zu MiB, over the %zu MiB that the machine or the cgroup allows: the daemon "
                 "may be killed before it refuses anything",
                 o->max_memory_bytes >> 20, allowed >> 20);
    if (bytes > o->max_memory_bytes)
        log_line(LOG_CAUTION, "the stored models take %zu bytes, over max-memory: none can grow", bytes);
    if (s->allowed.path != NULL && s->allowed.takes_only_tokens && !s->sockets.bound.is_ipc)
        log_line(LOG_NEWS, "the allow list has only tokens, so ZeroMQ over tcp admits nobody; for percept "
                           "and Python, give the daemon a --key, or listen on ipc");
    if (s->allowed.path != NULL && o->metrics.text[0] != '\0')
        log_line(LOG_NEWS, "the port of --metrics tells of single models only to a token of the allow list");
    if (o->http.text[0] != '\0')
        log_line(LOG_NEWS, "serving the page and the API on %s://%s/", s->http.api.has_tls ? "https" : "http",
                 address_host_and_port(&o->http));
    log_line(LOG_NEWS, "ready on %s with %zu model%s in %s (version %s, %s kernels, %zu thread%s)",
             s->sockets.activated ? s->sockets.bound.text : o->listen.text, count, count == 1 ? "" : "s",
             o->state_folder ? o->state_folder : "memory only", PERCEPT_VERSION,
             cpu_has_avx512() ? "avx512"
             : cpu_has_avx2() ? "avx2"
                              : "portable",
             o->threads, o->threads == 1 ? "" : "s");
}

/* The sockets come first, so that clients wait in their queues during a long recovery. */
static bool serve(server *s, fault *f) {
    if (!open_sockets(s, f) || !open_http(s, f))
        return false;
    s->driver = (loop_driver){NULL,        &s->sockets,   &s->intake, &s->gate,
                              &s->allowed, &s->publisher, &s->http,   &s->notifier};
    loop_catch_signals(&s->driver, &s->loop);
    if (!start_engine(s, f) || !start_metrics(s, f))
        return false;
    announce(s);
    notify_ready(&s->notifier, &s->loop, s->engine);
    s->driver.engine = s->engine;
    loop_run(&s->driver, &s->loop);
    const fault *failure = s->driver.has_failed ? &s->driver.failure : engine_failure(s->engine);
    return failure == NULL || fail(f, FAULT_SYSTEM, "stopped, since %s", failure->message);
}

static void close_handle(uv_handle_t *handle, void *) {
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

static void take_down(server *s) {
    http_wind_down(&s->http);
    engine_destroy(s->engine);
    uv_walk(&s->loop, close_handle, NULL);
    uv_run(&s->loop, UV_RUN_DEFAULT); /* until the handles are closed */
    uv_loop_close(&s->loop);
    http_fini(&s->http);
    tls_fini(&s->tls);
    publisher_fini(&s->publisher);
    replication_fini(&s->replication);
    sockets_close(&s->sockets);
    gate_close(&s->gate);
    allow_list_fini(&s->allowed);
    sockets_fini(&s->sockets);
}

bool server_run(const options *o, fault *f) {
    server s = {.options = o};
    int status = uv_loop_init(&s.loop);
    if (status != 0)
        return fail(f, FAULT_SYSTEM, "cannot start the event loop: %s", uv_strerror(status));
    sockets_init(&s.sockets);
    replication_init(&s.replication);
    publisher_init(&s.publisher, &s.loop, o->publish_interval_ms, o->delta_interval_ms);
    http_init(&s.http, &s.loop, &s.allowed, publisher_heartbeat_ms(&s.publisher));
    s.publisher.observer.next = &s.http.events.observer;
    bool ok = serve(&s, f);
    take_down(&s);
    return ok;
}
