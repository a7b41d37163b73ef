/* Sends what has been rendered, no faster than live subscribers take it. */
#include "daemon/base/discard.h"
#include "daemon/server/publish/state.h"

enum { PATIENCE_MS = 10 };

/* Publishing is best effort, so a lack of memory only loses the message. */
void outbox_post(publisher *p, topic_kind kind, span model, buffer *body) {
    publication *message =
        body->failed || !patterns_allow_publishing(p, model) ? NULL : calloc(1, sizeof *message);
    if (message == NULL) {
        buffer_fini(body);
        return;
    }
    topic_write(kind, model, &message->topic);
    message->body = buffer_take(body);
    STAILQ_INSERT_TAIL(&p->outbox, message, link);
}

void outbox_drop_first(publisher *p) {
    publication *first = STAILQ_FIRST(&p->outbox);
    STAILQ_REMOVE_HEAD(&p->outbox, link);
    BUFFERS_DO(buffer_fini, &first->body, &first->topic);
    free(first);
}

static void free_body(void *data, void *) {
    discard(data);
}

static void wake(uv_timer_t *) {
}

/* The high-water mark is low, so that a stalled subscriber holds little. To keep a burst from overrunning the
 * live ones, a full queue first refuses the message. After a few milliseconds it goes out without that
 * subscriber, which ZeroMQ then passes over until it reads again. */
bool outbox_send_first(publisher *p) {
    publication *first = STAILQ_FIRST(&p->outbox);
    uint64_t now_ms = uv_now(p->loop);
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
    outbox_drop_first(p);
    return true;
}
