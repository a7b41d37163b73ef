#include "daemon/server/zmq/intake.h"

#include "proto/base/clock.h"

enum { TURN_MESSAGES = 256, TURN_NS = 250000, MAX_ENVELOPE_BYTES = 2048 };

/* A message while the engine has it. */
typedef struct {
    request request; /* first, so that the engine's calls can find the rest */
    intake *intake;
    zmq_msg_t frame;
    buffer envelope; /* the frames before it, each preceded by its size */
} received;

void intake_init(intake *in, engine *e, const sockets *listening, const gate *g) {
    in->engine = e;
    in->sockets = listening;
    in->gate = g;
    in->replies.socket = listening->sockets[SOCKET_RPC];
}

/* The envelope fails if its frames are too many. */
static bool receive(void *socket, received *r) {
    buffer *envelope = &r->envelope;
    while (zmq_msg_recv(&r->frame, socket, ZMQ_DONTWAIT) >= 0) {
        if (!zmq_msg_more(&r->frame))
            return true;
        size_t size = zmq_msg_size(&r->frame);
        envelope->failed |= envelope->size + size > MAX_ENVELOPE_BYTES;
        if (!envelope->failed && buffer_append(envelope, &(uint32_t){(uint32_t)size}, sizeof(uint32_t)))
            buffer_append(envelope, zmq_msg_data(&r->frame), size);
    }
    return false;
}

static void release_message(request *submitted) {
    received *r = (received *)submitted;
    zmq_msg_close(&r->frame);
    zmq_msg_init(&r->frame);
}

static void destroy(received *r) {
    zmq_msg_close(&r->frame);
    buffer_fini(&r->envelope);
    free(r);
}

static void answer(request *submitted, reply *body) {
    received *r = (received *)submitted;
    if (body != NULL && !replies_send(&r->intake->replies, buffer_span(&r->envelope), body))
        engine_count_dropped_reply(r->intake->engine);
    destroy(r);
}

static bool check_envelope(const received *r, socket_role role) {
    if (role == SOCKET_RPC && r->envelope.failed) {
        engine_count_dropped_reply(r->intake->engine);
        return false;
    }
    if (role == SOCKET_INGEST && (r->envelope.size > 0 || r->envelope.failed)) {
        engine_reject(r->intake->engine, &(fault){FAULT_BAD_REQUEST, "a pushed message must be one frame"});
        return false;
    }
    return true;
}

/* False if there was no message. */
static bool take_message(intake *in, socket_role role) {
    received *r = malloc(sizeof *r);
    if (r == NULL)
        return false;
    *r = (received){.intake = in};
    zmq_msg_init(&r->frame);
    bool has_message = receive(in->sockets->sockets[role], r);
    in->bytes += zmq_msg_size(&r->frame);
    in->pushes += has_message && role == SOCKET_INGEST;
    if (!has_message || !check_envelope(r, role)) {
        destroy(r);
        return has_message;
    }
    r->request = (request){.message = {zmq_msg_data(&r->frame), zmq_msg_size(&r->frame)},
                           .grant = *gate_grant(in->gate, &r->frame),
                           .pushed = role == SOCKET_INGEST,
                           .sender = envelope_client(buffer_span(&r->envelope)),
                           .release_message = role == SOCKET_RPC ? release_message : NULL,
                           .answer = answer};
    engine_submit(in->engine, &r->request);
    return true;
}

void intake_turn(intake *in, socket_role role) {
    uint64_t end_ns = clock_ns() + TURN_NS;
    for (int i = 0; i < TURN_MESSAGES && engine_accepts(in->engine, role == SOCKET_INGEST); i++)
        if (!take_message(in, role) || clock_ns() > end_ns)
            break;
}

bool intake_is_ready(const intake *in, socket_role role) {
    return socket_readable(in->sockets->sockets[role]) && engine_accepts(in->engine, role == SOCKET_INGEST);
}
