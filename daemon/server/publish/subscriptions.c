/* Which topics have subscribers, and the timers that run only while any do.
 *
 * A subscription is a prefix of topics. The models that it matches are neighbours in the order of their
 * names, so it costs a search and those models. A new model looks up each prefix of its own topics. */
#include "daemon/server/publish/state.h"

enum { JOIN_DELAY_MS = 10, LEAST_HEARTBEAT_MS = 100, MOST_HEARTBEAT_MS = 1000, SUBSCRIPTIONS_A_TURN = 16 };

static const char *const topic_heads[TOPIC_KINDS] = {"snapshot/", "delta/", "version/", "alarm/",
                                                     NONLINEAR_TOPIC};

static topic_kind counted_as(topic_kind kind) {
    return kind == TOPIC_NONLINEAR ? TOPIC_DELTA : kind;
}

void topic_write(topic_kind kind, span model, buffer *out) {
    buffer_printf(out, "%s%.*s/", topic_heads[kind], (int)model.size, model.data);
}

static void visit_matches_of_kind(publisher *p, span prefix, topic_kind kind,
                                  void (*visit)(publisher *, span, topic_kind)) {
    span head = span_of(topic_heads[kind]);
    if (!span_starts(prefix, head) && !span_starts(head, prefix))
        return;
    span start = span_after(prefix, size_min(head.size, prefix.size));
    bool is_whole_name = start.size > 0 && start.data[start.size - 1] == '/';
    start.size -= is_whole_name;
    for (size_t i = engine_search_models(p->engine, start); i < engine_model_count(p->engine); i++) {
        span model = engine_model_name(p->engine, i);
        if (!(is_whole_name ? span_equal(model, start) : span_starts(model, start)))
            break;
        visit(p, model, counted_as(kind));
    }
}

static void visit_matches(publisher *p, span prefix, void (*visit)(publisher *, span, topic_kind)) {
    for (topic_kind kind = 0; kind < TOPIC_KINDS; kind++)
        visit_matches_of_kind(p, prefix, kind, visit);
}

static void count_in(publisher *p, span model, topic_kind kind) {
    watch *w = dict_ensure(&p->watches, model, sizeof *w);
    if (w != NULL && w->subscriptions[kind]++ == 0 && kind == TOPIC_DELTA)
        engine_follow(p->engine, model, DELTAS_FROM_NOW);
}

static void count_out(publisher *p, span model, topic_kind kind) {
    watch *w = dict_find(&p->watches, model);
    if (w == NULL || w->subscriptions[kind] == 0 || --w->subscriptions[kind] > 0)
        return;
    if (kind == TOPIC_DELTA)
        engine_follow(p->engine, model, DELTAS_OFF);
    for (topic_kind other = 0; other < TOPIC_KINDS; other++)
        if (w->subscriptions[other] > 0)
            return;
    watch_remove(p, w);
}

static void send_initial(publisher *p, span model, topic_kind kind) {
    watch *w = dict_find(&p->watches, model);
    if (w == NULL)
        return;
    if (kind == TOPIC_ALARM) /* so that the new subscriber gets the active alarms */
        buffer_clear(&w->told_alarms);
    watch_make_due(p, w, kind);
}

static void on_join_timer(uv_timer_t *timer) {
    publisher *p = timer->data;
    DICT_EACH (char, prefix, &p->joined)
        visit_matches(p, dict_key(prefix), send_initial);
    dict_fini(&p->joined);
}

static void on_snapshot_timer(uv_timer_t *timer) {
    publisher_note_changes(timer->data, false);
}

static void on_heartbeat_timer(uv_timer_t *timer) {
    publisher *p = timer->data;
    DICT_EACH (watch, w, &p->watches)
        watch_make_due(p, w, TOPIC_VERSION);
}

static void run_timer(uv_timer_t *timer, uv_timer_cb callback, uint64_t first_ms, uint64_t repeat_ms) {
    if (!uv_is_active((uv_handle_t *)timer))
        uv_timer_start(timer, callback, first_ms, repeat_ms);
}

/* Subscribers who join at about the same time share one set of initial messages. */
static void note_joiner(publisher *p, span prefix) {
    dict_ensure(&p->joined, prefix, 1);
    run_timer(&p->join_timer, on_join_timer, JOIN_DELAY_MS, 0);
}

void subscriptions_adopt(publisher *p, span model) {
    scoped_buffer topic = {0};
    for (topic_kind kind = 0; kind < TOPIC_KINDS && dict_count(&p->prefixes) > 0; kind++) {
        buffer_clear(&topic);
        topic_write(kind, model, &topic);
        for (size_t size = 0; !topic.failed && size <= topic.size; size++) {
            if (dict_find(&p->prefixes, (span){topic.data, size}) == NULL)
                continue;
            count_in(p, model, counted_as(kind));
            note_joiner(p, buffer_span(&topic));
            if (counted_as(kind) == TOPIC_DELTA)
                engine_follow(p->engine, model, DELTAS_FROM_START);
        }
    }
}

uint64_t publisher_heartbeat_ms(const publisher *p) {
    return size_min(size_max(p->publish_interval_ms, LEAST_HEARTBEAT_MS), MOST_HEARTBEAT_MS);
}

static void set_timers(publisher *p) {
    uint64_t interval_ms = p->publish_interval_ms;
    uint64_t heartbeat_ms = publisher_heartbeat_ms(p);
    if (dict_count(&p->prefixes) == 0) {
        uv_timer_stop(&p->snapshot_timer);
        uv_timer_stop(&p->heartbeat_timer);
        return;
    }
    uint64_t first_ms = size_max(interval_ms, 2 * (size_t)JOIN_DELAY_MS); /* after the joiners' own */
    run_timer(&p->snapshot_timer, on_snapshot_timer, first_ms, interval_ms);
    run_timer(&p->heartbeat_timer, on_heartbeat_timer, heartbeat_ms, heartbeat_ms);
}

prefix_holders *subscriptions_add(publisher *p, span prefix) {
    prefix_holders *known = dict_find(&p->prefixes, prefix);
    if (known == NULL && (known = dict_add(&p->prefixes, prefix, sizeof *known)) != NULL)
        visit_matches(p, prefix, count_in);
    note_joiner(p, prefix);
    set_timers(p);
    return known;
}

void subscriptions_remove(publisher *p, span prefix) {
    prefix_holders *known = dict_find(&p->prefixes, prefix);
    if (known == NULL)
        return;
    visit_matches(p, prefix, count_out);
    dict_fini(&known->connections);
    dict_remove(&p->prefixes, known);
    set_timers(p);
}

/* ZeroMQ reports every subscription, but an unsubscription only when it was the prefix's last. */
void subscriptions_read(publisher *p) {
    char message[2 * MAX_NAME_BYTES];
    for (int i = 0; i < SUBSCRIPTIONS_A_TURN; i++) {
        int size = zmq_recv(p->socket, message, sizeof message, ZMQ_DONTWAIT);
        if (size < 0)
            return;
        if (size < 1 || size > (int)sizeof message)
            continue;
        span prefix = {message + 1, (size_t)size - 1};
        if (message[0] == 1)
            subscriptions_add(p, prefix);
        else if (message[0] == 0)
            subscriptions_remove(p, prefix);
    }
}
