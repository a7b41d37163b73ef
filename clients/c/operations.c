/* Learning, pushing, predicting, and requests given as JSON. */
#include "clients/c/client.h"

#include "clients/c/batch.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>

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
    REQUEST(r, client, "learn", model);
    pack_text(field(&r.fields, "producer"), span_of(client->producer));
    pack_uint(field(&r.fields, "seq"), *last_seq + 1);
    bool ok = batch_write(batch, true, &r.fields, error) &&
              request_send(client, &r, percept_batch_count(batch), true, error);
    *last_seq += ok;
    return ok;
}

static bool push_message(percept_client *c, zmq_msg_t *message, percept_error *error) {
    bool ok = c->ingest.socket != NULL || link_open(&c->ingest, error);
    for (int64_t start_ms = clock_ms(); ok && zmq_msg_send(message, c->ingest.socket, 0) < 0;) {
        link_was_lost(&c->ingest);
        ok = link_check_timeout(&c->ingest, start_ms, c->timeout_ms, error);
    }
    zmq_msg_close(message);
    return ok;
}

bool percept_push(percept_client *client, const char *model, const percept_batch *batch,
                  percept_error *error) {
    scoped_buffer body = {0};
    fields map = fields_open(&body);
    if (model != NULL)
        pack_text(field(&map, "model"), span_of(model));
    zmq_msg_t message;
    return batch_write(batch, true, &map, error) && message_from_buffer(&message, &body, NULL, error) &&
           push_message(client, &message, error);
}

percept_value *percept_predict(percept_client *client, const char *model, const percept_batch *batch,
                               const char *options_json, percept_error *error) {
    REQUEST(r, client, "predict", model);
    if (!batch_write(batch, false, &r.fields, error) || !fields_from_json(&r.fields, options_json, error))
        return NULL;
    return batch->keys.size > 0 ? request_call(client, &r, true, error) : request_read(client, &r, error);
}

percept_value *percept_request(percept_client *client, const char *op, const char *model,
                               const char *fields_json, percept_error *error) {
    static const char *const reads[] = {"hello", "snapshot", "stats", "features", "list", NULL};
    static const char *const repeatable[] = {"create",  "annotate", "predict", "label",  "configure",
                                             "promote", "choose",   "reward",  "cancel", NULL};
    REQUEST(r, client, op, model);
    if (!fields_from_json(&r.fields, fields_json, error))
        return NULL;
    if (is_among(op, reads))
        return request_read(client, &r, error);
    percept_value *reply = request_call(client, &r, is_among(op, repeatable), error);
    /* A model that is made anew knows no producer, and expects each to count from 1. */
    if (strcmp(op, "drop") == 0 || percept_integer(percept_get(reply, "created")))
        pipeline_abandon(client);
    return reply;
}
