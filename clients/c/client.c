/* The client's operations. */
#include "clients/c/client.h"

#include "clients/c/batch.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <time.h>

enum { DEFAULT_TIMEOUT_MS = 30000, PUSH_LINGER_MS = 5000 };

percept_client *percept_connect(const char *address, percept_error *error) {
    if (address == NULL)
        address = getenv("PERCEPT_ADDRESS");
    destination to = {0};
    fault f;
    if (!address_parse(address && address[0] ? address : DEFAULT_ADDRESS, &to.address, &f)) {
        (void)error_from(error, &f);
        return NULL;
    }
    percept_client *c = calloc(1, sizeof *c);
    if (c == NULL) {
        (void)error_memory(error);
        return NULL;
    }
    c->to = to;
    c->timeout_ms = DEFAULT_TIMEOUT_MS;
    c->rpc = (link_state){.to = &c->to, .role = SOCKET_RPC};
    c->ingest = (link_state){.to = &c->to, .role = SOCKET_INGEST};
    return c;
}

void percept_disconnect(percept_client *client) {
    if (client == NULL)
        return;
    flights_abandon(client);
    link_close(&client->ingest, PUSH_LINGER_MS);
    link_close(&client->rpc, 0);
    dict_fini(&client->last_seqs);
    free(client);
}

void percept_set_timeout(percept_client *client, int timeout_ms) {
    client->timeout_ms = timeout_ms;
}

percept_progress percept_acknowledged(const percept_client *client) {
    return client->progress;
}

void request_open(request *r, percept_client *c, const char *op, const char *model) {
    *r = (request){.id = ++c->last_id};
    r->fields = fields_open(&r->body);
    pack_text(field(&r->fields, "op"), span_of(op));
    pack_uint(field(&r->fields, "id"), r->id);
    if (model != NULL)
        pack_text(field(&r->fields, "model"), span_of(model));
}

/* The daemon forgets a producer that has been idle on a model, so a name is never kept that long. */
static bool name_producer(percept_client *c, percept_error *error) {
    int64_t now_s = time(NULL);
    if (c->producer[0] != '\0' && now_s - c->named_s < PRODUCER_IDLE_S / 2)
        return true;
    uint64_t random[2];
    if (!percept_flush(c, error))
        return false;
    if (getentropy(random, sizeof random) != 0)
        return error_fail(error, "system", "cannot draw a producer's name: %s", strerror(errno));
    snprintf(c->producer, sizeof c->producer, "%016" PRIx64 "%016" PRIx64, random[0], random[1]);
    c->named_s = now_s;
    dict_fini(&c->last_seqs);
    return true;
}

bool percept_learn(percept_client *client, const char *model, const percept_batch *batch,
                   percept_error *error) {
    if (percept_batch_count(batch) == 0)
        return true;
    if (!name_producer(client, error))
        return false;
    uint64_t *last_seq =
        dict_ensure(&client->last_seqs, span_of(model ? model : "default"), sizeof *last_seq);
    if (last_seq == NULL)
        return error_memory(error);
    request r;
    request_open(&r, client, "learn", model);
    pack_text(field(&r.fields, "producer"), span_of(client->producer));
    pack_uint(field(&r.fields, "seq"), *last_seq + 1);
    bool ok = batch_write(batch, true, &r.fields, error) &&
              request_send(client, &r, percept_batch_count(batch), true, error);
    buffer_fini(&r.body);
    *last_seq += ok;
    return ok;
}

static bool push_message(percept_client *c, zmq_msg_t *message, percept_error *error) {
    bool ok = c->ingest.socket != NULL || link_open(&c->ingest, error);
    for (int64_t start_ms = clock_ms(); ok && zmq_msg_send(message, c->ingest.socket, 0) < 0;) {
        link_was_lost(&c->ingest);
        ok = link_check_patience(&c->ingest, start_ms, c->timeout_ms, error);
    }
    zmq_msg_close(message);
    return ok;
}

bool percept_push(percept_client *client, const char *model, const percept_batch *batch,
                  percept_error *error) {
    buffer body = {0};
    fields map = fields_open(&body);
    if (model != NULL)
        pack_text(field(&map, "model"), span_of(model));
    zmq_msg_t message;
    bool ok = batch_write(batch, true, &map, error) && message_from_buffer(&message, &body, error) &&
              push_message(client, &message, error);
    buffer_fini(&body);
    return ok;
}

percept_value *percept_predict(percept_client *client, const char *model, const percept_batch *batch,
                               const char *options_json, percept_error *error) {
    request r;
    request_open(&r, client, "predict", model);
    if (batch_write(batch, false, &r.fields, error) && fields_from_json(&r.fields, options_json, error))
        return request_call(client, &r, true, error);
    buffer_fini(&r.body);
    return NULL;
}

static bool is_repeatable(const char *op) {
    static const char *const harmless[] = {"hello", "create",   "annotate", "predict",
                                           "label", "snapshot", "stats",    "list"};
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        if (strcmp(op, harmless[i]) == 0)
            return true;
    return false;
}

percept_value *percept_request(percept_client *client, const char *op, const char *model,
                               const char *fields_json, percept_error *error) {
    request r;
    request_open(&r, client, op, model);
    if (fields_from_json(&r.fields, fields_json, error))
        return request_call(client, &r, is_repeatable(op), error);
    buffer_fini(&r.body);
    return NULL;
}
