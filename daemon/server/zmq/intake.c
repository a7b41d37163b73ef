/* Reading messages from the request and ingest sockets, a bounded turn at a time. */
#include "daemon/engine/call.h"

enum {
    TURN_MESSAGES = 256,
    TURN_NS = 250000,
    MAX_ENVELOPE_BYTES = 2048,
    /* When the disk falls behind, pushes wait first, and requests, which include predictions, last. */
    PUSH_BACKLOG_BYTES = 32 << 20,
    REQUEST_BACKLOG_BYTES = 128 << 20,
    LARGE_MESSAGE_BYTES = 1 << 20,
};

bool intake_is_open(const server *s, socket_role role) {
    size_t backlog = s->journal.writer.queued_bytes;
    if (role == SOCKET_INGEST)
        return s->phase != PHASE_SETTLING && backlog < PUSH_BACKLOG_BYTES;
    return s->phase == PHASE_SERVING && backlog < REQUEST_BACKLOG_BYTES && !replies_congested(&s->replies);
}

/* Leaves the last frame in `frame`, and puts those before it in `envelope`, which fails if they are too many.
 */
static bool receive(void *socket, zmq_msg_t *frame, buffer *envelope) {
    while (zmq_msg_recv(frame, socket, ZMQ_DONTWAIT) >= 0) {
        if (!zmq_msg_more(frame))
            return true;
        size_t size = zmq_msg_size(frame);
        envelope->failed |= envelope->size + size > MAX_ENVELOPE_BYTES;
        if (!envelope->failed && buffer_append(envelope, &(uint32_t){(uint32_t)size}, sizeof(uint32_t)))
            buffer_append(envelope, zmq_msg_data(frame), size);
    }
    return false;
}

static span frame_span(zmq_msg_t *frame) {
    return (span){zmq_msg_data(frame), zmq_msg_size(frame)};
}

static bool take_request(server *s, zmq_msg_t *frame) {
    reply *r = reply_create();
    bool received = r != NULL && receive(s->replies.socket, frame, &r->envelope);
    if (!received || r->envelope.failed) {
        s->replies.dropped += received;
        reply_destroy(r);
        return received;
    }
    fault f;
    r->start_ns = uv_hrtime();
    dispatch(s, frame_span(frame), (sender){gate_rights(&s->gate, frame), .pushed = false}, r, &f);
    replies_submit(&s->replies, r, s->journal.writer.done_ticket);
    return true;
}

static bool take_push(server *s, zmq_msg_t *frame) {
    buffer *envelope = &s->unread.envelope;
    buffer_clear(envelope);
    if (!receive(s->sockets.sockets[SOCKET_INGEST], frame, envelope))
        return false;
    fault f;
    s->last_push_ms = uv_now(&s->loop);
    if (envelope->size > 0 || envelope->failed)
        dispatch_reject(s, NULL, &(fault){FAULT_BAD_REQUEST, "a pushed message must be one frame"});
    else
        dispatch(s, frame_span(frame), (sender){gate_rights(&s->gate, frame), .pushed = true}, &s->unread,
                 &f);
    return true;
}

static void release_large_scratch(server *s) {
    unpacker_clear(&s->unpacker);
    unpacker_clear(&s->relayed_unpacker);
    batch_recycle(&s->batch);
    workspace_recycle(&s->workspace);
    buffer_recycle(&s->unread.body);
}

void intake_turn(server *s, socket_role role) {
    zmq_msg_t frame;
    zmq_msg_init(&frame);
    uint64_t end_ns = uv_hrtime() + TURN_NS;
    for (int i = 0; i < TURN_MESSAGES && intake_is_open(s, role); i++) {
        if (!(role == SOCKET_RPC ? take_request : take_push)(s, &frame))
            break;
        s->intake_bytes += zmq_msg_size(&frame);
        s->journal.intake_bytes += zmq_msg_size(&frame);
        if (zmq_msg_size(&frame) > LARGE_MESSAGE_BYTES)
            release_large_scratch(s);
        if (uv_hrtime() > end_ns)
            break;
    }
    zmq_msg_close(&frame);
}
