/* Which topics have subscribers, and the timers that run only while any do. */
#include "daemon/server/server.h"

enum { JOIN_DELAY_MS = 10, LEAST_HEARTBEAT_MS = 100, MOST_HEARTBEAT_MS = 1000, SUBSCRIPTIONS_A_TURN = 16 };

static const char *const topic_heads[TOPIC_KINDS] = {"snapshot/", "delta/", "version/"};

void topic_write(topic_kind kind, span model, buffer *out) {
    buffer_printf(out, "%s%.*s/", topic_heads[kind], (int)model.size, model.data);
}

static bool matches(span prefix, topic_kind kind, const entry *e) {
    const span parts[] = {span_of(topic_heads[kind]), dict_key(e), span_of("/")};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (prefix.size <= parts[i].size)
            return span_starts(parts[i], prefix);
        if (!span_starts(prefix, parts[i]))
            return false;
        prefix = span_after(prefix, parts[i].size);
    }
    return false;
}

void publisher_note_changes(server *s) {
    DICT_EACH (entry, e, &s->catalog.entries) {
        if (e->publication.version != e->model->version || e->publication.epoch != e->epoch)
            publisher_make_due(s, e, TOPIC_SNAPSHOT);
        if (e->deltas.waiting)
            publisher_make_due(s, e, TOPIC_DELTA);
    }
}

static void on_snapshot_timer(uv_timer_t *timer) {
    publisher_note_changes(timer->loop->data);
}

static void on_heartbeat_timer(uv_timer_t *timer) {
    server *s = timer->loop->data;
    DICT_EACH (entry, e, &s->catalog.entries)
        publisher_make_due(s, e, TOPIC_VERSION);
}

static void on_join_timer(uv_timer_t *timer) {
    server *s = timer->loop->data;
    DICT_EACH (entry, e, &s->catalog.entries) {
        for (topic_kind kind = 0; kind < TOPIC_KINDS; kind++)
            if (e->publication.joined >> kind & 1)
                publisher_make_due(s, e, kind);
        e->publication.joined = 0;
    }
}

static void run_timer(uv_timer_t *timer, uv_timer_cb callback, uint64_t first_ms, uint64_t repeat_ms) {
    if (!uv_is_active((uv_handle_t *)timer))
        uv_timer_start(timer, callback, first_ms, repeat_ms);
}

/* `change` is 1 for a new prefix, 0 for one more subscriber to a known one, and -1 when its last has left. */
static void count_prefix(server *s, entry *e, span prefix, int change) {
    for (topic_kind kind = 0; kind < TOPIC_KINDS; kind++) {
        if (!matches(prefix, kind, e))
            continue;
        e->publication.subscriptions[kind] += (unsigned)change;
        deltas_follow(s, e);
        if (change < 0)
            continue;
        e->publication.joined |= 1U << kind;
        run_timer(&s->publisher.join_timer, on_join_timer, JOIN_DELAY_MS, 0);
    }
}

void publisher_adopt(server *s, entry *e) {
    DICT_EACH (char, prefix, &s->publisher.prefixes)
        count_prefix(s, e, dict_key(prefix), 1);
}

static void set_timers(server *s) {
    publisher *p = &s->publisher;
    uint64_t interval_ms = s->options->publish_interval_ms;
    uint64_t heartbeat_ms = size_min(size_max(interval_ms, LEAST_HEARTBEAT_MS), MOST_HEARTBEAT_MS);
    if (dict_count(&p->prefixes) == 0) {
        uv_timer_stop(&p->snapshot_timer);
        uv_timer_stop(&p->heartbeat_timer);
        return;
    }
    uint64_t first_ms = size_max(interval_ms, 2 * (size_t)JOIN_DELAY_MS); /* after the joiners' own */
    run_timer(&p->snapshot_timer, on_snapshot_timer, first_ms, interval_ms);
    run_timer(&p->heartbeat_timer, on_heartbeat_timer, heartbeat_ms, heartbeat_ms);
}

/* ZeroMQ reports every subscription, but an unsubscription only when it was the prefix's last. */
static void take_subscription(server *s, bool joins, span prefix) {
    dict *prefixes = &s->publisher.prefixes;
    void *known = dict_find(prefixes, prefix);
    if (known == NULL && (!joins || dict_add(prefixes, prefix, 1) == NULL))
        return;
    if (!joins)
        dict_remove(prefixes, known);
    DICT_EACH (entry, e, &s->catalog.entries)
        count_prefix(s, e, prefix, joins ? known == NULL : -1);
    set_timers(s);
}

void subscriptions_read(server *s) {
    char message[2 * MAX_NAME_BYTES];
    for (int i = 0; i < SUBSCRIPTIONS_A_TURN; i++) {
        int size = zmq_recv(s->publisher.socket, message, sizeof message, ZMQ_DONTWAIT);
        if (size < 0)
            return;
        if (size >= 1 && size <= (int)sizeof message && (message[0] == 0 || message[0] == 1))
            take_subscription(s, message[0] == 1, (span){message + 1, (size_t)size - 1});
    }
}
