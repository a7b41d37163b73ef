/* When each watched model is rendered.
 *
 * A change, a timer or a new subscriber makes a topic due. While the outbox is empty, the engine is asked for
 * what is due. It renders between the model's messages, perhaps on a worker, and the result comes back in
 * order with the news of the model's changes. So a flag is enough to know whether the last result is still up
 * to date. */
#include "daemon/server/publish/publisher.h"

#include "daemon/engine/publishing/alarms.h"

#include "proto/wire/peek.h"

enum {
    TURN_NS = 1000000,
    /* After a large snapshot or delta the next comes later, so that they take a bounded share of the model's
       time. */
    DELTA_BYTES_PER_MS = 64 << 10,
    REST_PER_RENDERING = 3,
};

static topic_kind topic_of_delta(span body) {
    for (const scorer *const *s = scorers; *s != NULL; s++)
        if (!(*s)->is_linear && peek_has(body, (*s)->name))
            return TOPIC_NONLINEAR;
    return TOPIC_DELTA;
}

static void on_delta_timer(uv_timer_t *timer) {
    publisher *p = timer->data;
    for (watch *w = TAILQ_FIRST(&p->waiting), *next; w != NULL; w = next) {
        next = TAILQ_NEXT(w, waiting_link);
        if (w->deltas.next_ms > uv_now(p->loop))
            continue;
        watch_stop_waiting(p, w);
        watch_make_due(p, w, TOPIC_DELTA);
    }
    if (TAILQ_EMPTY(&p->waiting))
        uv_timer_stop(timer);
}

static void plan_delta(publisher *p, watch *w) {
    if (w->subscriptions[TOPIC_DELTA] == 0 || w->delta_waits || w->deltas.is_rendering)
        return;
    if (w->deltas.next_ms <= uv_now(p->loop)) {
        watch_make_due(p, w, TOPIC_DELTA);
        return;
    }
    w->delta_waits = true;
    TAILQ_INSERT_TAIL(&p->waiting, w, waiting_link);
    if (!uv_is_active((uv_handle_t *)&p->delta_timer))
        uv_timer_start(&p->delta_timer, on_delta_timer, 1, size_max(p->delta_interval_ms / 4, 1));
}

static void on_changed(observer *self, span model, const summary *before, const summary *now) {
    publisher *p = (publisher *)self;
    if (!before->exists)
        subscriptions_adopt(p, model);
    watch *w = dict_find(&p->watches, model);
    if (w == NULL)
        return;
    if (!now->exists) {
        watch_remove(p, w);
        return;
    }
    w->snapshots.is_behind = true;
    w->deltas.is_behind = w->subscriptions[TOPIC_DELTA] > 0;
    plan_delta(p, w);
}

static void post_heartbeat(publisher *p, watch *w) {
    const summary *s = engine_find_summary(p->engine, dict_key(w));
    buffer body = {0};
    fields map = fields_open(&body);
    summary_pack_heartbeat(s, dict_key(w), &map);
    outbox_post(p, TOPIC_VERSION, dict_key(w), &body);
    w->heartbeat_waits = false;
}

typedef struct {
    publisher *publisher;
    span model;
} alarm_topic;

/* Each message also lists all active alarms, since a subscriber may have missed one. */
static void post_alarm(void *context, const model_alarm *a, bool is_active) {
    const alarm_topic *topic = context;
    const engine *e = topic->publisher->engine;
    const summary *s = engine_find_summary(e, topic->model);
    buffer body = {0};
    fields map = fields_open(&body);
    pack_model_mark(&map, topic->model, s->epoch, s->version);
    alarm_pack_event(a, is_active, &map);
    alarms_pack(engine_find_alarms(e, topic->model), field(&map, "alarms"));
    outbox_post(topic->publisher, TOPIC_ALARM, topic->model, &body);
}

static void post_alarms(publisher *p, watch *w) {
    alarms_tell(&w->told_alarms, engine_find_alarms(p->engine, dict_key(w)), post_alarm,
                &(alarm_topic){p, dict_key(w)});
}

static void on_alarmed(observer *self, span model) {
    publisher *p = (publisher *)self;
    watch *w = dict_find(&p->watches, model);
    if (w != NULL && w->subscriptions[TOPIC_ALARM] > 0)
        post_alarms(p, w);
}

static void on_rendered(observer *self, span model, rendering kind, buffer *body, uint64_t took_ms) {
    publisher *p = (publisher *)self;
    watch *w = dict_find(&p->watches, model);
    if (w == NULL)
        return;
    bool is_delta = kind == RENDERED_DELTA;
    series *own = is_delta ? &w->deltas : &w->snapshots;
    own->is_behind = own->is_rendering = false;
    if (body->size > 0) {
        uint64_t rest_ms = REST_PER_RENDERING * took_ms;
        if (is_delta)
            rest_ms = size_max(rest_ms, size_max(p->delta_interval_ms, body->size / DELTA_BYTES_PER_MS));
        own->next_ms = uv_now(p->loop) + rest_ms;
        outbox_post(p, is_delta ? topic_of_delta(buffer_span(body)) : TOPIC_SNAPSHOT, model, body);
    }
    if (is_delta && w->heartbeat_waits)
        post_heartbeat(p, w);
}

/* While one is being rendered another is not begun. Joiners get that one, and it holds any change so far. */
static void render(publisher *p, watch *w, series *own, rendering kind) {
    if (!own->is_rendering)
        own->is_rendering = engine_render(p->engine, dict_key(w), kind);
}

/* A heartbeat never overtakes a delta, so one that is ahead of a subscriber shows a loss. */
static void render_first_due(publisher *p) {
    watch *w = TAILQ_FIRST(&p->due);
    unsigned due = watch_take_due(p, w);
    if (due >> TOPIC_SNAPSHOT & 1)
        render(p, w, &w->snapshots, RENDERED_SNAPSHOT);
    if (due >> TOPIC_ALARM & 1)
        post_alarms(p, w);
    w->heartbeat_waits |= due >> TOPIC_VERSION & 1;
    if (w->deltas.is_behind && (w->heartbeat_waits || (due >> TOPIC_DELTA & 1)))
        render(p, w, &w->deltas, RENDERED_DELTA);
    else if (w->heartbeat_waits)
        post_heartbeat(p, w);
}

bool publisher_is_settled(const publisher *p) {
    return STAILQ_EMPTY(&p->outbox) && TAILQ_EMPTY(&p->due);
}

bool publisher_turn(publisher *p) {
    if (socket_readable(p->socket))
        (publisher_filters(p) ? patterns_read_subscriptions : subscriptions_read)(p);
    else if (publisher_is_settled(p))
        return false;
    if (p->needs_new_socket)
        return true;
    for (uint64_t end_ns = uv_hrtime() + TURN_NS; !publisher_is_settled(p) && uv_hrtime() < end_ns;) {
        if (STAILQ_EMPTY(&p->outbox))
            render_first_due(p);
        else if (!outbox_send_first(p))
            return socket_readable(p->socket);
    }
    return true;
}

void publisher_init(publisher *p, uv_loop_t *loop, uint64_t publish_interval_ms, uint64_t delta_interval_ms) {
    *p = (publisher){.observer = {on_changed, on_alarmed, on_rendered},
                     .loop = loop,
                     .publish_interval_ms = publish_interval_ms,
                     .delta_interval_ms = delta_interval_ms};
    TAILQ_INIT(&p->due);
    TAILQ_INIT(&p->waiting);
    STAILQ_INIT(&p->outbox);
    uv_timer_t *timers[] = {&p->snapshot_timer, &p->delta_timer, &p->heartbeat_timer, &p->join_timer,
                            &p->retry_timer};
    for (size_t i = 0; i < COUNT_OF(timers); i++) {
        uv_timer_init(loop, timers[i]);
        timers[i]->data = p;
    }
}

void publisher_take_socket(publisher *p, void *socket) {
    p->socket = socket;
    p->needs_new_socket = false;
    DICT_EACH (prefix_holders, holders, &p->prefixes)
        subscriptions_remove(p, dict_key(holders));
}

void publisher_fini(publisher *p) {
    while (!STAILQ_EMPTY(&p->outbox))
        outbox_drop_first(p);
    DICT_EACH (watch, w, &p->watches)
        buffer_fini(&w->told_alarms);
    dict_fini(&p->watches);
    dict_fini(&p->joined);
    DICT_EACH (prefix_holders, holders, &p->prefixes)
        dict_fini(&holders->connections);
    dict_fini(&p->prefixes);
}
