/* Renders what is due, and sends it no faster than live subscribers take it. */
#include "daemon/base/discard.h"
#include "daemon/base/log.h"
#include "daemon/server/server.h"

enum { PATIENCE_MS = 10, TURN_NS = 1000000 };

void publisher_init(server *s) {
    publisher *p = &s->publisher;
    TAILQ_INIT(&p->due);
    TAILQ_INIT(&p->waiting);
    STAILQ_INIT(&p->outbox);
    uv_timer_t *timers[] = {&p->snapshot_timer, &p->delta_timer, &p->heartbeat_timer, &p->join_timer,
                            &p->retry_timer};
    for (size_t i = 0; i < COUNT_OF(timers); i++)
        uv_timer_init(&s->loop, timers[i]);
}

static void drop_first(publisher *p) {
    publication *first = STAILQ_FIRST(&p->outbox);
    STAILQ_REMOVE_HEAD(&p->outbox, link);
    buffer_fini(&first->body);
    buffer_fini(&first->topic);
    free(first);
}

void publisher_fini(server *s) {
    while (!STAILQ_EMPTY(&s->publisher.outbox))
        drop_first(&s->publisher);
    dict_fini(&s->publisher.prefixes);
}

void publisher_make_due(server *s, entry *e, topic_kind kind) {
    if (e->publication.subscriptions[kind] == 0)
        return;
    if (e->publication.due == 0)
        TAILQ_INSERT_TAIL(&s->publisher.due, e, publication.link);
    e->publication.due |= 1U << kind;
}

void publisher_release(server *s, entry *e) {
    if (e->publication.due != 0)
        TAILQ_REMOVE(&s->publisher.due, e, publication.link);
    e->publication.due = 0;
}

/* Takes the body over. Publishing is best effort, so a lack of memory only loses the message. */
static void post(publisher *p, topic_kind kind, span model, buffer *body) {
    publication *message = body->failed ? NULL : calloc(1, sizeof *message);
    if (message == NULL) {
        buffer_fini(body);
        return;
    }
    topic_write(kind, model, &message->topic);
    message->body = buffer_take(body);
    STAILQ_INSERT_TAIL(&p->outbox, message, link);
}

void pack_model_mark(fields *map, span model, uint64_t epoch, uint64_t version) {
    pack_text(field(map, "model"), model);
    pack_uint(field(map, "epoch"), epoch);
    pack_uint(field(map, "version"), version);
}

static void pack_if_known(fields *map, const char *key, double figure) {
    if (!isnan(figure))
        pack_double(field(map, key), figure);
}

static void post_heartbeat(server *s, const entry *e) {
    buffer body = {0};
    fields map = fields_open(&body);
    pack_model_mark(&map, dict_key(e), e->epoch, e->model->version);
    pack_uint(field(&map, "examples"), e->model->estimator.examples);
    pack_uint(field(&map, "mistakes"), e->model->estimator.mistakes);
    recent_figures recent = e->model->estimator.task->recent(&e->model->estimator);
    pack_if_known(&map, "recent_error", recent.error);
    pack_if_known(&map, "recent_log_loss", recent.log_loss);
    pack_if_known(&map, "recent_weighted_log_loss", recent.weighted_log_loss);
    pack_if_known(&map, "recent_auc", recent.auc);
    post(&s->publisher, TOPIC_VERSION, dict_key(e), &body);
}

static bool render_snapshot(job *j, model *m) {
    fields map = fields_open(&j->output);
    pack_model_mark(&map, span_of(j->name), j->epoch, j->version);
    return model_snapshot(m, NULL, &map, &j->input.fault);
}

static void post_snapshot(job *j) {
    entry *e = dict_find(&j->server->catalog.entries, span_of(j->name));
    if (e == NULL)
        return;
    e->publication.rendering = false;
    e->publication.epoch = j->epoch;
    e->publication.version = j->version;
    if (j->input.ok)
        post(&j->server->publisher, TOPIC_SNAPSHOT, dict_key(e), &j->output);
    else
        log_line(LOG_CAUTION, "no snapshot of %s was published: %s", j->name, j->input.fault.message);
}

/* While one is being rendered another is not begun: joiners get that one, and the timer notices later
 * changes. */
static void start_snapshot(server *s, entry *e) {
    fault ignored;
    job *j = e->publication.rendering ? NULL : job_create(s, dict_key(e), post_snapshot, &ignored);
    if (j == NULL)
        return;
    e->publication.rendering = true;
    j->render = render_snapshot;
    job_render(j, e);
}

static void render_first_due(server *s) {
    entry *e = TAILQ_FIRST(&s->publisher.due);
    unsigned due = e->publication.due;
    publisher_release(s, e);
    if (due >> TOPIC_SNAPSHOT & 1)
        start_snapshot(s, e);
    /* A heartbeat never overtakes a delta, so one that is ahead of a subscriber shows a loss. */
    buffer delta = {0};
    if (due & (1U << TOPIC_DELTA | 1U << TOPIC_VERSION) && deltas_render(s, e, &delta))
        post(&s->publisher, TOPIC_DELTA, dict_key(e), &delta);
    if (due >> TOPIC_VERSION & 1)
        post_heartbeat(s, e);
}

static void free_body(void *data, void *hint) {
    (void)hint;
    discard(data);
}

static void wake(uv_timer_t *timer) {
    (void)timer;
}

/* The high-water mark is low, so that a stalled subscriber holds little. To keep a burst from overrunning the
 * live ones, a full queue first refuses the message. After a few milliseconds it goes out without that
 * subscriber, which ZeroMQ then passes over until it reads again. False while waiting. */
static bool send_first(server *s) {
    publisher *p = &s->publisher;
    publication *first = STAILQ_FIRST(&p->outbox);
    uint64_t now_ms = uv_now(&s->loop);
    bool patient = p->blocked_since_ms == 0 || now_ms - p->blocked_since_ms < PATIENCE_MS;
    socket_set(p->socket, ZMQ_XPUB_NODROP, patient);
    zmq_msg_t body;
    if (zmq_send(p->socket, first->topic.data, first->topic.size, ZMQ_SNDMORE | ZMQ_DONTWAIT) < 0) {
        p->blocked_since_ms = p->blocked_since_ms ? p->blocked_since_ms : now_ms;
        uv_timer_start(&p->retry_timer, wake, 1, 0);
        return false;
    }
    if (zmq_msg_init_data(&body, first->body.data, first->body.size, free_body, NULL) == 0)
        first->body = (buffer){0};
    else
        zmq_msg_init(&body);
    if (zmq_msg_send(&body, p->socket, ZMQ_DONTWAIT) < 0)
        zmq_msg_close(&body);
    p->blocked_since_ms = 0;
    drop_first(p);
    return true;
}

bool publisher_is_settled(const server *s) {
    return STAILQ_EMPTY(&s->publisher.outbox) && TAILQ_EMPTY(&s->publisher.due);
}

bool publisher_turn(server *s) {
    if (socket_readable(s->publisher.socket))
        subscriptions_read(s);
    else if (publisher_is_settled(s))
        return false;
    for (uint64_t end_ns = uv_hrtime() + TURN_NS; !publisher_is_settled(s) && uv_hrtime() < end_ns;) {
        if (STAILQ_EMPTY(&s->publisher.outbox))
            render_first_due(s);
        else if (!send_first(s))
            return socket_readable(s->publisher.socket);
    }
    return true;
}
