#include "clients/cli/outlet.h"

#include "clients/nats/publisher.h"

enum { BATCH_BYTES = 256 << 10, USUAL_TIMEOUT_S = 30 };

bool outlet_open(command *c, fault *f) {
    int timeout_ms = 1000 * (c->timeout_s ? (int)c->timeout_s : USUAL_TIMEOUT_S);
    if (c->nats != NULL &&
        (c->publisher = publisher_create(c->nats, command_model(c), timeout_ms, f)) == NULL)
        return false;
    /* A batch's size is an estimate, and its last row may take it to twice that. */
    c->batch_bytes = c->publisher ? size_min(publisher_limit(c->publisher) / 4, BATCH_BYTES) : BATCH_BYTES;
    return true;
}

bool outlet_has_daemon(const command *c) {
    return c->nats == NULL || or_variable(c->address, "PERCEPT_ADDRESS") != NULL;
}

static bool publish(command *c, const char *op, const percept_batch *batch, const char *fields_json,
                    fault *f) {
    percept_error error;
    size_t size = 0;
    char *request = percept_encode(op, batch, fields_json, &size, &error);
    bool ok = request ? publisher_send(c->publisher, (span){request, size}, f) : fault_from(f, &error);
    free(request);
    return ok;
}

bool outlet_tell(command *c, const char *op, json_t *fields, fault *f) {
    if (fields != NULL && c->publisher == NULL) {
        json_t *reply = ask(c, op, fields, f);
        json_decref(reply);
        return reply != NULL;
    }
    char *text = json_dumps(fields, 0);
    bool ok = text ? publish(c, op, NULL, text, f) : fail_memory(f);
    free(text);
    json_decref(fields);
    return ok;
}

bool outlet_learn(command *c, const percept_batch *batch, fault *f) {
    percept_error error;
    if (c->publisher == NULL)
        return percept_learn(c->client, c->model, batch, &error) || fault_from(f, &error);
    bool ok = publish(c, "learn", batch, NULL, f);
    c->published += ok ? percept_batch_count(batch) : 0;
    return ok;
}

bool outlet_flush(command *c, fault *f) {
    percept_error error;
    return percept_flush(c->client, &error) || fault_from(f, &error);
}

percept_progress outlet_progress(const command *c) {
    return c->publisher ? (percept_progress){.examples = c->published} : percept_acknowledged(c->client);
}
