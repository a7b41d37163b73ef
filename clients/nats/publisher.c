#include "clients/nats/publisher.h"

#include "clients/nats/connection.h"
#include "proto/base/clock.h"
#include "proto/wire/unpack.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A stream remembers a message's id for two minutes, so a resend must come well within that. */
enum { HEADER_BYTES = 128, LONGEST_TIMEOUT_MS = 60000 };

struct publisher {
    nats_link link;
    char subject[sizeof SUBJECT_PREFIX + MAX_NAME_BYTES];
    uint64_t name[2];
    uint64_t sent;
    int timeout_ms;
};

publisher *publisher_create(const char *servers, const char *model, int timeout_ms, fault *f) {
    publisher *p = calloc(1, sizeof *p);
    if (p == NULL)
        return no_object(fail_memory(f));
    p->timeout_ms = timeout_ms < LONGEST_TIMEOUT_MS ? timeout_ms : LONGEST_TIMEOUT_MS;
    snprintf(p->subject, sizeof p->subject, SUBJECT_PREFIX "%s", model);
    if (check_name(span_of(model), "model", f) &&
        (getentropy(p->name, sizeof p->name) == 0 ||
         fail(f, FAULT_SYSTEM, "cannot draw a name for the messages")) &&
        nats_link_open(&p->link, &(nats_options){.servers = servers}, f))
        return p;
    publisher_destroy(p);
    return NULL;
}

void publisher_destroy(publisher *p) {
    if (p != NULL)
        nats_link_close(&p->link);
    free(p);
}

size_t publisher_limit(const publisher *p) {
    size_t payload = (size_t)natsConnection_GetMaxPayload(p->link.connection);
    return size_min(payload - size_min(payload, HEADER_BYTES), MAX_MESSAGE_BYTES / 2);
}

/* One at a time: a resend among pipelined messages would change their order. */
bool publisher_send(publisher *p, span request, uint64_t *seq, fault *f) {
    char id[64];
    jsPubOptions options;
    jsPubOptions_Init(&options);
    snprintf(id, sizeof id, "%016" PRIx64 "%016" PRIx64 "-%" PRIu64, p->name[0], p->name[1], ++p->sent);
    options.MsgId = id;
    for (int64_t start_ms = clock_ms();; nats_Sleep(NATS_RETRY_MS)) {
        jsPubAck *stored = NULL;
        natsStatus status = request.size > publisher_limit(p) &&
                                    natsConnection_Status(p->link.connection) == NATS_CONN_STATUS_CONNECTED
                                ? NATS_MAX_PAYLOAD
                                : js_Publish(&stored, p->link.jetstream, p->subject, request.data,
                                             (int)request.size, &options, NULL);
        *seq = stored ? stored->Sequence : 0;
        jsPubAck_Destroy(stored);
        if (status == NATS_OK)
            return true;
        if (status == NATS_MAX_PAYLOAD)
            return fail(f, FAULT_TOO_LARGE,
                        "a message of %zu bytes is over the %zu that NATS's max_payload leaves", request.size,
                        publisher_limit(p));
        if (clock_ms() - start_ms < p->timeout_ms)
            continue;
        if (status == NATS_NO_RESPONDERS)
            return fail(f, FAULT_SYSTEM, "no stream takes %s; percept-nats creates one", p->subject);
        return nats_fail(status, "publish", f);
    }
}
