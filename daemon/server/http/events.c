/* No event is ever queued. A stream keeps the names of the models that it has yet to tell of, and an event is
 * made from a model's present summary when the connection has room for it. So a slow reader sees fewer
 * versions, and takes no more memory than a fast one. */
#include "daemon/server/http/events.h"

#include "daemon/engine/publishing/alarms.h"
#include "daemon/server/http/responses.h"
#include "daemon/server/json/json.h"

enum {
    MOST_STREAMS = 256,
    PIECE_BYTES = 8 << 10,
    /* A suspended connection finds that its client has gone only by writing. */
    KEEP_ALIVE_MS = 2000,
};

typedef struct event_stream {
    streamed_body body;
    events *all;
    connection *connection;
    token_digest token;
    grant grant; /* as it was at the start */
    dict due;
    dict alarmed;        /* for each model with alarms, a buffer of those that were sent */
    size_t initial_left; /* the initial events that have yet to be sent */
    bool is_ready;
    uint64_t last_write_ms;
    LIST_ENTRY(event_stream) link;
} event_stream;

static void write_event(event_stream *s, const char *name, buffer *packed) {
    buffer_printf(&s->body.text, "event: %s\ndata: ", name);
    s->body.text.failed |= packed->failed;
    if (!packed->failed)
        json_write(buffer_span(packed), &s->body.text);
    buffer_append(&s->body.text, "\n\n", 2);
    buffer_fini(packed);
}

static void write_version(event_stream *s, span model, const summary *now) {
    buffer packed = {0};
    fields map = fields_open(&packed);
    summary_pack_heartbeat(now, model, &map);
    write_event(s, "version", &packed);
}

typedef struct {
    event_stream *stream;
    span model;
} alarm_event;

static void write_alarm(void *context, const model_alarm *a, bool is_active) {
    const alarm_event *event = context;
    buffer packed = {0};
    fields map = fields_open(&packed);
    pack_text(field(&map, "model"), event->model);
    alarm_pack_event(a, is_active, &map);
    write_event(event->stream, "alarm", &packed);
}

static void write_drop(event_stream *s, span model) {
    buffer packed = {0};
    fields map = fields_open(&packed);
    pack_text(field(&map, "model"), model);
    write_event(s, "drop", &packed);
}

/* A drop ends a model's alarms with no event for each. */
static void write_model_events(event_stream *s, span model) {
    const summary *now = engine_find_summary(s->all->engine, model);
    span standing = engine_find_alarms(s->all->engine, model);
    buffer *told =
        standing.size > 0 ? dict_ensure(&s->alarmed, model, sizeof *told) : dict_find(&s->alarmed, model);
    if (now == NULL)
        write_drop(s, model);
    else
        write_version(s, model, now);
    if (told == NULL) {
        s->body.text.failed |= standing.size > 0;
        return;
    }
    if (now != NULL)
        alarms_tell(told, standing, write_alarm, &(alarm_event){s, model});
    if (standing.size == 0) {
        buffer_fini(told);
        dict_remove(&s->alarmed, told);
    }
}

static bool may_go_on(const event_stream *s) {
    const allow_list *allowed = s->all->allowed;
    if (s->all->engine == NULL)
        return false;
    if (allowed->path == NULL)
        return true;
    const grant *now = allow_list_grant(allowed, span_of(s->token.text));
    return (now->rights & RIGHT_READ) && grant_has_same_pattern(now, &s->grant);
}

static bool write_more(streamed_body *body) {
    event_stream *s = (event_stream *)body;
    if (!may_go_on(s))
        return false;
    uint64_t now_ms = uv_now(s->all->timer.loop);
    for (void *name; s->body.text.size < PIECE_BYTES && (name = dict_first(&s->due)) != NULL;) {
        if (engine_is_visible(s->all->engine, dict_key(name), &s->grant))
            write_model_events(s, dict_key(name));
        dict_remove(&s->due, name);
        s->initial_left -= s->initial_left > 0;
    }
    if (s->initial_left == 0 && !s->is_ready)
        buffer_printf(&s->body.text, "event: ready\ndata: {}\n\n");
    s->is_ready = s->initial_left == 0;
    if (s->body.text.size == 0 && now_ms - s->last_write_ms >= KEEP_ALIVE_MS)
        buffer_printf(&s->body.text, ":\n\n");
    if (s->body.text.size > 0)
        s->last_write_ms = now_ms;
    else if (!s->body.text.failed)
        connection_suspend(s->connection);
    return true;
}

static void make_due(event_stream *s, span model) {
    if (grant_covers(&s->grant, model))
        s->body.text.failed |= dict_ensure(&s->due, model, 1) == NULL;
}

static void on_round(uv_timer_t *timer) {
    events *all = timer->data;
    event_stream *s = NULL;
    LIST_FOREACH (s, &all->streams, link) {
        DICT_EACH (char, name, &all->changed)
            make_due(s, dict_key(name));
        connection_resume(s->connection);
    }
    dict_fini(&all->changed);
    if (all->stream_count == 0)
        uv_timer_stop(timer);
}

static void on_alarmed(observer *self, span model) {
    events *all = (events *)self;
    if (all->stream_count > 0)
        dict_ensure(&all->changed, model, 1);
}

static void on_changed(observer *self, span model, const summary *, const summary *) {
    on_alarmed(self, model);
}

static void close_stream(streamed_body *body) {
    event_stream *s = (event_stream *)body;
    s->all->stream_count--;
    LIST_REMOVE(s, link);
    dict_fini(&s->due);
    DICT_EACH (buffer, told, &s->alarmed)
        buffer_fini(told);
    dict_fini(&s->alarmed);
}

static void respond_stream(events *all, connection *c, const token_digest *token) {
    event_stream *s = calloc(1, sizeof *s);
    if (s == NULL) {
        connection_respond(c, MHD_HTTP_OK, NULL);
        return;
    }
    *s = (event_stream){{write_more, close_stream}, all, c, *token, c->grant};
    for (size_t i = 0; i < engine_model_count(all->engine); i++)
        make_due(s, engine_model_name(all->engine, i));
    s->initial_left = dict_count(&s->due);
    LIST_INSERT_HEAD(&all->streams, s, link);
    all->stream_count++;
    respond_streamed(c, MHD_HTTP_OK, "text/event-stream", &s->body);
}

void events_open_stream(events *all, connection *c, const token_digest *token) {
    fault f = {FAULT_BUSY, "the daemon is stopping"};
    if (all->stream_count == MOST_STREAMS)
        fault_set(&f, FAULT_BUSY, "the daemon has the limit of %d streams of events", MOST_STREAMS);
    if (all->engine == NULL || all->stream_count == MOST_STREAMS) {
        respond_error(c, status_of_fault(f.code), &f);
        return;
    }
    respond_stream(all, c, token);
    response_add_header(c, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    response_add_header(c, "X-Accel-Buffering", "no"); /* or nginx would hold the events back */
    if (!uv_is_active((uv_handle_t *)&all->timer))
        uv_timer_start(&all->timer, on_round, all->interval_ms, all->interval_ms);
}

void events_init(events *all, uv_loop_t *loop, const allow_list *allowed, uint64_t interval_ms) {
    *all = (events){.observer = {on_changed, on_alarmed},
                    .allowed = allowed,
                    .interval_ms = interval_ms,
                    .timer.data = all};
    uv_timer_init(loop, &all->timer);
}

void events_stop(events *all) {
    event_stream *s = NULL;
    all->engine = NULL;
    LIST_FOREACH (s, &all->streams, link)
        connection_resume(s->connection);
}
