/* Reading the request and ingest sockets into the engine, a bounded turn at a time. */
#include "daemon/server/zmq/transport.h"

#include "proto/base/clock.h"

#include <sys/stat.h>

enum { TURN_MESSAGES = 256, TURN_NS = 250000, MAX_ENVELOPE_BYTES = 2048 };

/* A message while the engine has it. */
typedef struct received {
    request request; /* first, so that the engine's calls can find the rest */
    intake *intake;
    zmq_msg_t frame;
    buffer envelope; /* the frames before it, each preceded by its size */
    bool is_at_work;
    ino_t connection; /* the inode of its socket, once that has been looked at */
    LIST_ENTRY(received) link;
} received;

void intake_init(intake *in, engine *e, const sockets *listening, const gate *g) {
    in->engine = e;
    in->sockets = listening;
    in->gate = g;
    in->replies.max_memory_bytes = engine_count(e).max_memory_bytes;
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

static void end_work(received *r) {
    if (r->is_at_work)
        LIST_REMOVE(r, link);
    r->is_at_work = false;
}

static void release_message(request *submitted) {
    received *r = (received *)submitted;
    end_work(r);
    zmq_msg_close(&r->frame);
    zmq_msg_init(&r->frame);
}

static void destroy(received *r) {
    end_work(r);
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
    r->is_at_work = role == SOCKET_RPC;
    if (r->is_at_work)
        LIST_INSERT_HEAD(&in->at_work, r, link);
    engine_submit(in->engine, &r->request);
    return true;
}

void intake_turn(intake *in, socket_role role) {
    uint64_t end_ns = clock_ns() + TURN_NS;
    for (int i = 0; i < TURN_MESSAGES && engine_accepts(in->engine, role == SOCKET_INGEST); i++)
        if (!take_message(in, role) || clock_ns() > end_ns)
            break;
}

/* 0 if the descriptor is no longer that of a socket. */
static ino_t socket_inode(int fd) {
    struct stat about;
    return fstat(fd, &about) == 0 && S_ISSOCK(about.st_mode) ? about.st_ino : 0;
}

/* ZeroMQ does not say when a client goes, but it then closes the descriptor that the message came by. The
 * inode shows if another connection has got that number since the first look. */
void intake_check_disconnects(intake *in) {
    int last_fd = -1;
    ino_t inode = 0;
    for (received *r = LIST_FIRST(&in->at_work); r != NULL; r = LIST_NEXT(r, link)) {
        int fd = zmq_msg_get(&r->frame, ZMQ_SRCFD);
        if (fd < 0)
            continue;
        inode = fd == last_fd ? inode : socket_inode(fd);
        last_fd = fd;
        if (r->connection == 0)
            r->connection = inode;
        if (inode == 0 || inode != r->connection)
            r->request.is_abandoned = true;
    }
}

bool intake_is_ready(const intake *in, socket_role role) {
    return socket_readable(in->sockets->sockets[role]) && engine_accepts(in->engine, role == SOCKET_INGEST);
}
