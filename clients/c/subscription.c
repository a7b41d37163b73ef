#include "clients/c/client.h"

struct percept_subscription {
    destination to;
    link_state link;
};

static bool await_daemon(link_state *l, int timeout_ms, percept_error *error) {
    for (int64_t start_ms = clock_ms(); !l->ever_connected; link_was_lost(l)) {
        if (!link_check_patience(l, start_ms, timeout_ms, error))
            return false;
        zmq_poll(&(zmq_pollitem_t){.socket = l->monitor, .events = ZMQ_POLLIN}, 1, LINK_TICK_MS);
    }
    return true;
}

percept_subscription *percept_subscribe(percept_client *client, const char *topic, percept_error *error) {
    percept_subscription *s = calloc(1, sizeof *s);
    if (s == NULL) {
        (void)error_memory(error);
        return NULL;
    }
    s->to = client->to;
    s->link = (link_state){.to = &s->to, .role = SOCKET_PUBLISH};
    if (link_open(&s->link, error) &&
        zmq_setsockopt(s->link.socket, ZMQ_SUBSCRIBE, topic, strlen(topic)) == 0 &&
        await_daemon(&s->link, client->timeout_ms, error))
        return s;
    percept_unsubscribe(s);
    return NULL;
}

void percept_unsubscribe(percept_subscription *subscription) {
    if (subscription != NULL)
        link_close(&subscription->link, 0);
    free(subscription);
}

percept_value *percept_receive(percept_subscription *subscription, int timeout_ms, percept_error *error) {
    void *socket = subscription->link.socket;
    zmq_msg_t frame;
    zmq_msg_init(&frame);
    bool received = false;
    int64_t end_ms = clock_ms() + timeout_ms;
    for (int64_t left_ms = timeout_ms; !received && left_ms >= 0; left_ms = end_ms - clock_ms() - 1) {
        zmq_poll(&(zmq_pollitem_t){.socket = socket, .events = ZMQ_POLLIN}, 1, left_ms);
        while (!received && zmq_msg_recv(&frame, socket, ZMQ_DONTWAIT) >= 0)
            received = !zmq_msg_more(&frame); /* the map names its model, so the topic is not needed */
    }
    percept_value *message = received ? value_from_frame(&frame, error) : NULL;
    if (!received) {
        link_was_lost(&subscription->link); /* only to empty the monitor */
        error_set(error, "timeout", "nothing was published in %g s", timeout_ms / 1e3);
    }
    zmq_msg_close(&frame);
    return message;
}
