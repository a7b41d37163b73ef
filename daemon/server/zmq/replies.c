/* Sending replies, and bounding what ZeroMQ holds for a client that does not read them. */
#include "daemon/server/zmq/transport.h"

#include "daemon/base/discard.h"

#include <xxhash.h>

enum { COPIED_BELOW = 4096, MAX_UNSENT_BYTES = 32 << 20, LEAST_FOR_ALL_BYTES = 256 << 20 };

typedef struct {
    replies *all;
    atomic_size_t *unsent;
    size_t size;
} handover;

static void end_handover(void *data, void *hint) {
    handover *h = hint;
    atomic_fetch_sub(h->unsent, h->size);
    atomic_fetch_sub(&h->all->all_unsent, h->size);
    free(h);
    discard(data);
}

/* A large body is handed to ZeroMQ, which saves a copy and shows when it has gone out. */
static void send_body(replies *all, reply *r, atomic_size_t *unsent) {
    handover *h = r->body.size >= COPIED_BELOW ? malloc(sizeof *h) : NULL;
    zmq_msg_t message;
    if (h == NULL || zmq_msg_init_data(&message, r->body.data, r->body.size, end_handover, h) != 0) {
        free(h);
        zmq_send(all->socket, r->body.data, r->body.size, ZMQ_DONTWAIT);
        return;
    }
    *h = (handover){all, unsent, buffer_take(&r->body).size};
    atomic_fetch_add(&all->all_unsent, h->size);
    atomic_fetch_add(unsent, h->size);
    if (zmq_msg_send(&message, all->socket, ZMQ_DONTWAIT) < 0)
        zmq_msg_close(&message);
}

bool replies_send(replies *all, span envelope, reply *r) {
    span client = envelope_client(envelope);
    atomic_size_t *unsent = &all->unsent[XXH3_64bits(client.data, client.size) % UNSENT_COUNTERS];
    bool is_backed_up = atomic_load(unsent) > MAX_UNSENT_BYTES;
    if (is_backed_up && r->body.size >= COPIED_BELOW && !r->has_changed_model)
        reply_fail(r, &(fault){FAULT_BUSY, "this client has over the limit of 32 MiB of replies unread"});
    bool has_room = all->all_unsent + r->body.size <= size_max(all->max_memory_bytes, LEAST_FOR_ALL_BYTES);
    if (r->is_large_prediction && !r->has_changed_model && !has_room)
        reply_fail(r, &(fault){FAULT_BUSY,
                               "large replies that clients have yet to read take all the memory for those"});
    if (r->body.failed ||
        (is_backed_up && r->body.size >= COPIED_BELOW)) /* even a refusal has its id, which can be large */
        return false;
    for (span frame; span_take_sized(&envelope, &frame);)
        if (zmq_send(all->socket, frame.data, frame.size, ZMQ_SNDMORE | ZMQ_DONTWAIT) < 0)
            return false;
    send_body(all, r, unsent);
    return true;
}
