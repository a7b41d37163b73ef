/* Subscriptions while some key may read only the models of a pattern.
 *
 * The socket is then in manual mode: ZeroMQ subscribes nobody by itself, but reports each request, and
 * applies what we set next to the connection that sent it. So each prefix is narrowed to its key's pattern.
 *
 * ZeroMQ 4.3.4 has two faults in that mode. After a message that is no subscription, it pairs the waiting
 * requests with the wrong connections. And it lets us subscribe a connection that has closed meanwhile, which
 * it would then write to. Both are noticed here before anything more is sent, and cured with a new socket. */
#include "daemon/server/publish/state.h"

enum { MOST_PREFIX_BYTES = 2 * MAX_NAME_BYTES, MOST_CLOSED_CONNECTIONS = 1 << 16 };

/* Whether the connection has subscribed to any start of the topic. All of those narrow to the same. */
static bool holds_start_of(const publisher *p, span connection, span topic) {
    for (size_t size = 0; size <= topic.size; size++) {
        const prefix_holders *holders = dict_find(&p->prefixes, (span){topic.data, size});
        if (holders != NULL && dict_find(&holders->connections, connection) != NULL)
            return true;
    }
    return false;
}

/* With ZMQ_SUBSCRIBE or ZMQ_UNSUBSCRIBE, once the prefix's holders are up to date. */
static void apply_narrowed(const publisher *p, int option, span prefix, span connection, const grant *g) {
    if (!grant_is_limited(g)) {
        zmq_setsockopt(p->socket, option, prefix.data, prefix.size);
        return;
    }
    scoped_buffer allowed = {0};
    for (topic_kind kind = 0; kind < TOPIC_KINDS; kind++) {
        buffer_clear(&allowed);
        topic_write(kind, grant_stem(g), &allowed);
        if (allowed.failed)
            break;
        allowed.size -= !g->is_whole_name; /* the slash that ends a name */
        span widest = buffer_span(&allowed);
        if (prefix.size > widest.size && span_starts(prefix, widest))
            zmq_setsockopt(p->socket, option, prefix.data, prefix.size);
        else if (span_starts(widest, prefix) &&
                 (option == ZMQ_SUBSCRIBE || !holds_start_of(p, connection, widest)))
            zmq_setsockopt(p->socket, option, widest.data, widest.size);
    }
}

static void join(publisher *p, span prefix, span connection, const grant *g) {
    prefix_holders *holders = subscriptions_add(p, prefix);
    if (holders == NULL || dict_find(&holders->connections, connection) != NULL ||
        dict_add(&holders->connections, connection, 1) == NULL)
        return;
    holders->count++;
    apply_narrowed(p, ZMQ_SUBSCRIBE, prefix, connection, g);
    p->needs_new_socket |= dict_count(&holders->connections) > holders->count + MOST_CLOSED_CONNECTIONS;
}

/* `connection` is NULL if it has closed. One that never subscribed cannot end another's subscription. */
static void leave(publisher *p, span prefix, const char *connection, const grant *g) {
    prefix_holders *holders = dict_find(&p->prefixes, prefix);
    if (holders == NULL)
        return;
    if (connection != NULL) {
        void *holder = dict_find(&holders->connections, span_of(connection));
        if (holder == NULL)
            return;
        dict_remove(&holders->connections, holder);
        apply_narrowed(p, ZMQ_UNSUBSCRIBE, prefix, span_of(connection), g);
    }
    if (holders->count <= 1)
        subscriptions_remove(p, prefix);
    else
        holders->count--;
}

/* `joined` has the prefixes that were subscribed to since the socket last had nothing to read. */
static void take_request(publisher *p, zmq_msg_t *message, dict *joined) {
    span text = {zmq_msg_data(message), zmq_msg_size(message)};
    if (text.size == 0 || (text.data[0] != 0 && text.data[0] != 1)) {
        p->needs_new_socket = true;
        return;
    }
    span prefix = span_after(text, 1);
    const char *connection = gate_connection_of(message);
    const grant *g = gate_grant(p->gate, message);
    if (prefix.size > MOST_PREFIX_BYTES)
        return;
    if (text.data[0] == 0) {
        p->needs_new_socket |= connection == NULL && dict_find(joined, prefix) != NULL;
        leave(p, prefix, connection, g);
    } else if (connection != NULL && (g->rights & RIGHT_READ) && dict_ensure(joined, prefix, 1) != NULL) {
        join(p, prefix, span_of(connection), g);
    }
}

/* It must read to the end, since only that shows whether a connection has closed. So floods are cut off. */
void patterns_read_subscriptions(publisher *p) {
    enum { MOST_AT_ONCE = 1 << 16 };
    dict joined = {0};
    zmq_msg_t message;
    zmq_msg_init(&message);
    for (size_t count = 0; !p->needs_new_socket && zmq_msg_recv(&message, p->socket, ZMQ_DONTWAIT) >= 0;
         count++) {
        take_request(p, &message, &joined);
        p->needs_new_socket |= count == MOST_AT_ONCE;
    }
    zmq_msg_close(&message);
    dict_fini(&joined);
}

/* Topics go by a model's own name, so a shadow that would tell some key of a model outside its pattern is
 * published to nobody. */
bool patterns_allow_publishing(const publisher *p, span model) {
    span shadowed = publisher_filters(p) ? engine_find_shadowed(p->engine, model) : span_of("");
    return shadowed.size == 0 || !allow_list_splits(p->gate->allowed, model, shadowed);
}
