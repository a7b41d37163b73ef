#include "clients/c/client.h"

enum { RETRY_KEY_MS = 1000 };

struct percept_subscription {
    int64_t opened_ms;
    destination to;
    link_state link;
    buffer topics; /* each with its terminator */
};

static bool subscribe_all(percept_subscription *s) {
    bool ok = !s->topics.failed;
    for (span rest = buffer_span(&s->topics); ok && rest.size > 0;) {
        span topic = span_take_until(&rest, '\0');
        ok = zmq_setsockopt(s->link.socket, ZMQ_SUBSCRIBE, topic.data, topic.size) == 0;
    }
    return ok;
}

bool subscription_add(percept_subscription *s, const char *topic) {
    return buffer_append(&s->topics, topic, strlen(topic) + 1) &&
           zmq_setsockopt(s->link.socket, ZMQ_SUBSCRIBE, topic, strlen(topic)) == 0;
}

size_t subscription_place(const percept_subscription *s) {
    return s->link.place;
}

bool subscription_move(percept_subscription *s, size_t place, percept_error *error) {
    s->link.place = place % s->to.count;
    s->opened_ms = clock_ms();
    return link_open(&s->link, error) && (subscribe_all(s) || error_memory(error));
}

/* Reads the monitor, and moves on from a daemon that is down, if there is another. */
static bool check_link(percept_subscription *s, percept_error *error) {
    if (s->link.socket != NULL)
        link_was_lost(&s->link);
    bool moves = s->link.socket == NULL || (s->link.is_down && !s->link.turned_away && s->to.count > 1);
    /* ZeroMQ gives up once it is turned away, but a key that was taken off the list may be put back. */
    moves |= s->link.turned_away && s->link.ever_connected && clock_ms() - s->opened_ms > RETRY_KEY_MS;
    return !moves || subscription_move(s, s->link.place + 1, error);
}

static bool await_daemon(percept_subscription *s, int timeout_ms, percept_error *error) {
    link_state *l = &s->link;
    for (int64_t start_ms = clock_ms(), tried_ms = start_ms; !l->ever_connected;) {
        if (!link_check_timeout(l, start_ms, timeout_ms, error))
            return false;
        zmq_poll(&(zmq_pollitem_t){.socket = l->monitor, .events = ZMQ_POLLIN}, 1, LINK_TICK_MS);
        if (s->to.count > 1 && clock_ms() - tried_ms > FIRST_CONTACT_MS / 3) {
            l->is_down = true;
            tried_ms = clock_ms();
        }
        if (!check_link(s, error))
            return false;
    }
    return true;
}

percept_subscription *percept_subscribe(percept_client *client, const char *topic, percept_error *error) {
    percept_subscription *s = calloc(1, sizeof *s);
    if (s == NULL)
        return no_object(error_memory(error));
    s->to = client->to;
    s->link = (link_state){.to = &s->to, .role = SOCKET_PUBLISH};
    buffer_append(&s->topics, topic, strlen(topic) + 1);
    if (subscription_move(s, 0, error) && await_daemon(s, client->timeout_ms, error))
        return s;
    percept_unsubscribe(s);
    return NULL;
}

void percept_unsubscribe(percept_subscription *subscription) {
    if (subscription == NULL)
        return;
    link_close(&subscription->link, 0);
    buffer_fini(&subscription->topics);
    free(subscription);
}

/* The map names its model, so the topic is not needed. */
static bool receive_map(void *socket, int64_t wait_ms, zmq_msg_t *frame) {
    zmq_poll(&(zmq_pollitem_t){.socket = socket, .events = ZMQ_POLLIN}, socket != NULL, wait_ms);
    while (zmq_msg_recv(frame, socket, ZMQ_DONTWAIT) >= 0)
        if (!zmq_msg_more(frame))
            return true;
    return false;
}

percept_value *percept_receive(percept_subscription *subscription, int timeout_ms, percept_error *error) {
    SCOPED(zmq_msg_close) zmq_msg_t frame;
    zmq_msg_init(&frame);
    bool ok = true;
    int64_t end_ms = clock_ms() + timeout_ms;
    for (int64_t left_ms = timeout_ms > 0 ? timeout_ms : 0;
         ok &&
         !receive_map(subscription->link.socket, left_ms < LINK_TICK_MS ? left_ms : LINK_TICK_MS, &frame);) {
        left_ms = end_ms - clock_ms();
        ok = check_link(subscription, error) &&
             (left_ms > 0 || error_fail(error, "timeout", "nothing was published in %g s", timeout_ms / 1e3));
    }
    return ok ? value_from_frame(&frame, error) : NULL;
}
