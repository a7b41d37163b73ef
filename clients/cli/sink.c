/* Where changes go: to the daemon, or with --nats to a stream. */
#include "clients/cli/command.h"

#include "clients/cli/output/show.h"
#include "clients/nats/publisher.h"
#include "proto/base/clock.h"

#include <unistd.h>

enum { BATCH_BYTES = 256 << 10, USUAL_TIMEOUT_S = 30, POLL_US = 10000 };

static int timeout_ms(const command *c) {
    return 1000 * (c->timeout_s ? (int)c->timeout_s : USUAL_TIMEOUT_S);
}

bool sink_open(command *c, fault *f) {
    if (c->nats != NULL &&
        (c->publisher = publisher_create(c->nats, command_model(c), timeout_ms(c), f)) == NULL)
        return false;
    /* A batch's size is an estimate, and its last row may take it to twice that. */
    c->batch_bytes = c->publisher ? size_min(publisher_limit(c->publisher) / 4, BATCH_BYTES) : BATCH_BYTES;
    return true;
}

bool sink_has_daemon(const command *c) {
    return c->nats == NULL || or_variable(c->address, "PERCEPT_ADDRESS") != NULL;
}

static bool publish(command *c, const char *op, const percept_batch *batch, const char *fields_json,
                    fault *f) {
    percept_error error;
    size_t size = 0;
    char *request = percept_encode(op, batch, fields_json, &size, &error);
    bool ok = request ? publisher_send(c->publisher, (span){request, size}, &c->published_seq, f)
                      : fault_from(f, &error);
    free(request);
    return ok;
}

bool sink_send(command *c, const char *op, json_t *fields, fault *f) {
    if (fields != NULL && c->publisher == NULL) {
        json_auto_t *reply = call_daemon(c, op, fields, f);
        return reply != NULL;
    }
    char *text = json_dumps(fields, 0);
    json_decref(fields);
    bool ok = text ? publish(c, op, NULL, text, f) : fail_memory(f);
    free(text);
    return ok;
}

static bool has_applied(command *c, const char *model) {
    scoped_value *stats = percept_request(c->client, "stats", model, NULL, NULL);
    uint64_t seq = (uint64_t)percept_integer(percept_get(percept_get(stats, "stream"), "seq"));
    return seq >= c->published_seq;
}

/* A model whose `create` failed has no stats. If the daemon follows all models, those of `default` show its
 * position too. */
bool sink_await(command *c, fault *f) {
    for (int64_t start_ms = clock_ms(); !has_applied(c, c->model) && !has_applied(c, NULL); usleep(POLL_US))
        if (clock_ms() - start_ms > timeout_ms(c))
            return fail(f, FAULT_SYSTEM,
                        "the daemon has not made the model from the stream: see its log, and its bridge's");
    return true;
}

bool sink_learn(command *c, const percept_batch *batch, fault *f) {
    percept_error error;
    if (c->publisher == NULL)
        return percept_learn(c->client, c->model, batch, &error) || fault_from(f, &error);
    bool ok = publish(c, "learn", batch, NULL, f);
    c->published += ok ? percept_batch_count(batch) : 0;
    return ok;
}

bool sink_flush(command *c, fault *f) {
    percept_error error;
    return percept_flush(c->client, &error) || fault_from(f, &error);
}

percept_progress sink_progress(const command *c) {
    return c->publisher ? (percept_progress){.examples = c->published} : percept_acknowledged(c->client);
}

/* A shadow's messages go to the subject of the model that it shadows, so that they keep their order among its
 * examples on nodes that follow only some models. */
static bool open_subject(command *c, fault *f) {
    json_auto_t *stats = NULL;
    if (json_object_get(c->settings, "shadows") == NULL && sink_has_daemon(c))
        stats = call_daemon(c, "stats", NULL, &(fault){0});
    const char *shadowed = text_at(stats ? stats : c->settings, "shadows");
    const char *own = c->model;
    if (shadowed[0] != '\0') {
        json_object_set_new(c->settings, "model", json_string(command_model(c)));
        c->model = shadowed;
    }
    bool ok = sink_open(c, f);
    c->model = own;

    return ok;
}

static bool publish_request(command *c, const char *op, fault *f) {
    if (!open_subject(c, f) || !sink_send(c, op, json_incref(c->settings), f))
        return false;
    json_auto_t *summary =
        json_pack("{sssI}", "model", command_model(c), "seq", (json_int_t)c->published_seq);
    if (c->json)
        print_json(summary);
    else
        say("published %s for %s, as message %s of the stream", op, command_model(c),
            grouped((double)c->published_seq).text);
    return true;
}

bool send_settings(command *c, const char *op, reply_printer *print, fault *f) {
    if (c->nats != NULL)
        return publish_request(c, op, f);
    return print_reply(c, call_daemon(c, op, json_incref(c->settings), f), print);
}
