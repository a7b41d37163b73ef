/* A connection has one request at a time, and the listener bounds the memory that large ones take together.
 * So unlike ZeroMQ's intake, this never has to leave requests unread, and a flood on that side delays none
 * here. */
#include "daemon/server/http/exchange.h"

#include "daemon/base/discard.h"
#include "daemon/server/http/responses.h"
#include "daemon/server/json/json.h"

/* The loop reads a body of up to this size itself. Larger ones have libuv's pool to themselves. */
enum { LOOP_BODY_BYTES = 32 << 10 };

typedef struct exchange {
    request request; /* first, so that the engine's calls can find the rest */
    exchanges *all;
    connection *connection;
    target target;
    char sender[1 + sizeof(uintptr_t)];
    buffer body;
    buffer message;
    bool is_read;
    bool is_at_work;
    bool has_waited; /* since an earlier look */
    LIST_ENTRY(exchange) link;
    uv_work_t work;
    fault fault;
} exchange;

static void release_message(request *submitted) {
    discard(buffer_take(&((exchange *)submitted)->message).data);
}

static void answer(request *submitted, reply *r) {
    static const fault not_now = {FAULT_BUSY,
                                  "the daemon is stopping, or out of memory; send the request again"};
    exchange *x = (exchange *)submitted;
    if (x->is_at_work)
        LIST_REMOVE(x, link);
    if (r != NULL)
        respond_reply(x->connection, r);
    else
        respond_error(x->connection, status_of_fault(not_now.code), &not_now);
    release_message(submitted);
    free(x);
}

static void read_body(uv_work_t *work) {
    exchange *x = work->data;
    span op = span_of(x->target.operation->name);
    x->is_read = json_to_message(op, x->target.model, buffer_span(&x->body), &x->message, &x->fault);
    buffer_fini(&x->body);
}

static void submit(uv_work_t *work, int) {
    exchange *x = work->data;
    engine *e = x->all->engine;
    if (e == NULL) {
        answer(&x->request, NULL);
    } else if (x->is_read) {
        x->request.message = buffer_span(&x->message);
        x->is_at_work = (x->target.operation->traits & (ONLY_READS | ONLY_ANSWERS)) != 0;
        if (x->is_at_work)
            LIST_INSERT_HEAD(&x->all->at_work, x, link);
        engine_submit(e, &x->request);
    } else {
        engine_count_refusal(e, x->fault.code);
        respond_error(x->connection, status_of_fault(x->fault.code), &x->fault);
        release_message(&x->request);
        free(x);
    }
}

void exchanges_check_disconnects(exchanges *all) {
    for (exchange *x = LIST_FIRST(&all->at_work); x != NULL; x = LIST_NEXT(x, link)) {
        if (x->has_waited && connection_has_left(x->connection))
            x->request.is_abandoned = true;
        x->has_waited = true;
    }
}

void exchange_begin(exchanges *all, connection *c, const target *t) {
    exchange *x = calloc(1, sizeof *x);
    if (x == NULL) {
        connection_respond(c, status_of_fault(FAULT_OUT_OF_MEMORY), NULL);
        return;
    }
    /* ZeroMQ keeps names that start with 0 for itself, and makes shorter ones, so no client has this. */
    memcpy(x->sender + 1, &(uintptr_t){(uintptr_t)c}, sizeof(uintptr_t));
    x->request = (request){.grant = c->grant,
                           .sender = {x->sender, sizeof x->sender},
                           .release_message = release_message,
                           .answer = answer};
    x->all = all;
    x->connection = c;
    x->target = *t;
    x->body = buffer_take(&c->body);
    x->work.data = x;
    all->bytes += x->body.size;
    if (x->body.size > LOOP_BODY_BYTES) {
        uv_queue_work(all->loop, &x->work, read_body, submit);
        return;
    }
    read_body(&x->work);
    submit(&x->work, 0);
}
