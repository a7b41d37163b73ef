#include "daemon/server/zmq/replies.h"
#include "daemon/base/discard.h"

#include <uv.h>
#include <xxhash.h>
#include <zmq.h>

enum {
    COPIED_BELOW = 4096,
    MAX_UNSENT_BYTES = 32 << 20,
    MAX_WAITING_COUNT = 1 << 15,
    MAX_WAITING_BYTES = 128 << 20,
};

typedef STAILQ_HEAD(, reply) queue;

typedef struct {
    atomic_size_t *unsent;
    size_t size;
} loan;

reply *reply_create(void) {
    return calloc(1, sizeof(reply));
}

void reply_destroy(reply *r) {
    if (r == NULL)
        return;
    buffer_fini(&r->body);
    buffer_fini(&r->envelope);
    free(r);
}

void reply_open(reply *r, const object *id) {
    buffer_clear(&r->body);
    r->fields = fields_open(&r->body);
    if (id != NULL)
        pack_object(field(&r->fields, "id"), id);
    r->opening = r->fields;
    r->opening_bytes = r->body.failed ? 0 : r->body.size;
    pack_bool(field(&r->fields, "ok"), true);
}

void reply_fail(reply *r, const fault *f) {
    buffer_clear(&r->body);
    r->body.size = r->opening_bytes;
    r->fields = r->opening_bytes > 0 ? r->opening : fields_open(&r->body);
    pack_bool(field(&r->fields, "ok"), false);
    fields error = fields_open(field(&r->fields, "error"));
    pack_text(field(&error, "code"), span_of(fault_name(f->code)));
    pack_text(field(&error, "message"), span_of(f->message));
}

static span client_of(const reply *r) {
    span client = {"", 0};
    span_take_sized(&(span){r->envelope.data, r->envelope.size}, &client);
    return client;
}

static void end_loan(void *data, void *hint) {
    loan *l = hint;
    atomic_fetch_sub(l->unsent, l->size);
    free(l);
    discard(data);
}

/* A large body is lent to ZeroMQ, which saves a copy and shows when it has gone out. */
static void send_body(replies *all, reply *r, atomic_size_t *unsent) {
    loan *l = r->body.size >= COPIED_BELOW ? malloc(sizeof *l) : NULL;
    zmq_msg_t message;
    if (l == NULL || zmq_msg_init_data(&message, r->body.data, r->body.size, end_loan, l) != 0) {
        free(l);
        zmq_send(all->socket, r->body.data, r->body.size, ZMQ_DONTWAIT);
        return;
    }
    *l = (loan){unsent, buffer_take(&r->body).size};
    atomic_fetch_add(unsent, l->size);
    if (zmq_msg_send(&message, all->socket, ZMQ_DONTWAIT) < 0)
        zmq_msg_close(&message);
}

static void send_reply(replies *all, reply *r) {
    span client = client_of(r);
    atomic_size_t *unsent = &all->unsent[XXH3_64bits(client.data, client.size) % UNSENT_COUNTERS];
    bool hoarding = atomic_load(unsent) > MAX_UNSENT_BYTES;
    if (r->body.failed)
        reply_fail(r, &(fault){FAULT_OUT_OF_MEMORY, "out of memory"});
    else if (hoarding && r->body.size >= COPIED_BELOW)
        reply_fail(r, &(fault){FAULT_BUSY, "this client has over the limit of 32 MiB of replies unread"});
    bool ok = !r->body.failed && !(hoarding && r->body.size >= COPIED_BELOW); /* its id alone can be large */
    span frames = buffer_span(&r->envelope);
    for (span frame; ok && span_take_sized(&frames, &frame);)
        ok = zmq_send(all->socket, frame.data, frame.size, ZMQ_SNDMORE | ZMQ_DONTWAIT) >= 0;
    if (ok)
        send_body(all, r, unsent);
    all->dropped += !ok;
    if (r->latency != NULL)
        histogram_add(r->latency, uv_hrtime() - r->start_ns);
    reply_destroy(r);
}

static bool may_go(const reply *r, uint64_t done_ticket) {
    return !r->deferred && r->ticket <= done_ticket;
}

static queue *queue_for(replies *all, const reply *r) {
    queue *q = dict_ensure(&all->waiting, client_of(r), sizeof *q);
    if (q != NULL && STAILQ_EMPTY(q))
        STAILQ_INIT(q);
    return q;
}

bool replies_make_room(replies *all, const reply *r) {
    return queue_for(all, r) != NULL;
}

void replies_submit(replies *all, reply *r, uint64_t done_ticket) {
    if (may_go(r, done_ticket) && dict_find(&all->waiting, client_of(r)) == NULL) {
        send_reply(all, r);
        return;
    }
    queue *q = queue_for(all, r);
    if (q == NULL) {
        all->dropped++;
        reply_destroy(r);
        return;
    }
    STAILQ_INSERT_TAIL(q, r, link);
    r->counted_bytes = r->body.size;
    all->waiting_count++;
    all->waiting_bytes += r->counted_bytes;
}

static reply *take_first(replies *all, queue *q) {
    reply *r = STAILQ_FIRST(q);
    STAILQ_REMOVE_HEAD(q, link);
    all->waiting_count--;
    all->waiting_bytes -= r->counted_bytes;
    return r;
}

void replies_flush(replies *all, uint64_t done_ticket) {
    DICT_EACH (queue, q, &all->waiting) {
        while (!STAILQ_EMPTY(q) && may_go(STAILQ_FIRST(q), done_ticket))
            send_reply(all, take_first(all, q));
        if (STAILQ_EMPTY(q))
            dict_remove(&all->waiting, q);
    }
}

bool replies_congested(const replies *all) {
    return all->waiting_count > MAX_WAITING_COUNT || all->waiting_bytes > MAX_WAITING_BYTES;
}

void replies_fini(replies *all) {
    DICT_EACH (queue, q, &all->waiting)
        while (!STAILQ_EMPTY(q))
            reply_destroy(take_first(all, q));
    dict_fini(&all->waiting);
}
