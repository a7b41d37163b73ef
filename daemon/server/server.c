/* Starting the daemon's parts, and taking them down in reverse. */
#include "daemon/server/server.h"

#include "daemon/base/log.h"

/* A retried sync can report success falsely, so after one failed commit nothing more is acknowledged. */
static void on_committed(writer *w) {
    server *s = w->finished.loop->data;
    histogram_add(&s->metrics.commits, w->write_ns);
    if (w->failed)
        uv_stop(&s->loop);
}

static bool declare_models(server *s, fault *f) {
    DICT_EACH (declaration, d, &s->options->declarations) {
        const entry *e = dict_find(&s->catalog.entries, dict_key(d));
        if (!replication_check_direct(s, dict_key(d), e, f) ||
            catalog_create(s, dict_key(d), &d->settings, f) != NULL)
            continue;
        if (e == NULL)
            return fail_at(f, "the model %s: ", QUOTE(dict_key(d)));
        log_line(LOG_CAUTION,
                 "the model %s keeps algorithm %s and lambda %g, whatever the flags or the file say: %s",
                 QUOTE(dict_key(d)), e->model->settings.learner->name, e->model->settings.lambda, f->message);
    }
    return true;
}

static void announce(const server *s) {
    size_t count = dict_count(&s->catalog.entries);
    const char *folder = s->options->state_folder;
    if (s->catalog.used_bytes > s->options->max_memory_bytes)
        log_line(LOG_CAUTION, "the stored models take %zu bytes, over max-memory: none can grow",
                 s->catalog.used_bytes);
    log_line(LOG_NEWS, "ready on %s with %zu model%s in %s (version %s, %s kernels)",
             s->sockets.activated ? s->sockets.bound.text : s->options->listen.text, count,
             count == 1 ? "" : "s", folder ? folder : "memory only", PERCEPT_VERSION, kernels_best()->name);
}

/* The sockets come first, so that clients wait in their queues during a long recovery. */
static bool start(server *s, fault *f) {
    listeners where;
    if (!listen_find(s->options, &where, f) || !gate_open(s, f) ||
        !sockets_open(&s->sockets, &where, &s->options->key, f))
        return false;
    s->replies.socket = s->sockets.sockets[SOCKET_RPC];
    s->publisher.socket = s->sockets.sockets[SOCKET_PUBLISH];
    loop_start(s);
    store *opened = catalog_load(s, f);
    return opened != NULL && writer_init(&s->journal.writer, &s->loop, opened, on_committed, f) &&
           declare_models(s, f) && http_start(s, f);
}

static void close_handle(uv_handle_t *handle, void *context) {
    (void)context;
    uv_close(handle, NULL);
}

static void take_down(server *s) {
    s->closing = true;
    jobs_cancel(s);
    writer_fini(&s->journal.writer);
    uv_walk(&s->loop, close_handle, NULL);
    uv_run(&s->loop, UV_RUN_DEFAULT); /* until the handles are closed and the jobs are done */
    uv_loop_close(&s->loop);
    catalog_fini(s);
    dict_fini(&s->journal.cursors.by_model);
    publisher_fini(s);
    replies_fini(&s->replies);
    transfers_expire(&s->transfers, UINT64_MAX);
    http_stop(&s->http);
    sockets_close(&s->sockets);
    gate_close(&s->gate);
    sockets_fini(&s->sockets);
    buffer_fini(&s->unread.body);
    buffer_fini(&s->unread.envelope);
    workspace_fini(&s->workspace);
    batch_fini(&s->batch);
    unpacker_fini(&s->unpacker);
    unpacker_fini(&s->relayed_unpacker);
}

bool server_run(const options *o, fault *f) {
    server s = {.options = o};
    int status = uv_loop_init(&s.loop);
    if (status != 0)
        return fail(f, FAULT_SYSTEM, "cannot start the event loop: %s", uv_strerror(status));
    s.loop.data = &s;
    s.started_ms = uv_now(&s.loop);
    sockets_init(&s.sockets);
    TAILQ_INIT(&s.jobs.copying);
    journal_init(&s.journal, &s.loop, o->state_folder != NULL);
    publisher_init(&s);
    bool ok = start(&s, f);
    if (ok) {
        announce(&s);
        notify_ready(&s);
        uv_run(&s.loop, UV_RUN_DEFAULT);
        ok = !s.journal.writer.failed ||
             fail(f, FAULT_SYSTEM, "stopped, since %s", s.journal.writer.fault.message);
    }
    take_down(&s);
    return ok;
}
