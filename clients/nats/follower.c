#include "clients/nats/follower.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    PULL_MESSAGES = 4096,
    PULL_BYTES = 8 << 20,
    PULL_MS = 500,
    RELAY_BYTES = 512 << 10,
    RELAY_MESSAGES = 512,
    UNUSED_CONSUMER_S = 60,
};

/* The library's own fetch waits for a full batch, which would hold back a slow stream. */
typedef struct {
    natsInbox *inbox;
    natsSubscription *subscription;
    jsConsumerInfo *info;
    uint64_t delivered;
} consumer;

static bool open_consumer(follower *w, consumer *c) {
    const nats_link *l = &w->bridge->nats;
    jsConsumerConfig config;
    jsConsumerConfig_Init(&config);
    config.DeliverPolicy = js_DeliverByStartSequence;
    config.OptStartSeq = w->applied.seq + 1;
    config.AckPolicy = js_AckNone;
    config.FilterSubject = w->subject;
    config.InactiveThreshold = UNUSED_CONSUMER_S * 1000000000LL;
    config.MemoryStorage = true;
    jsErrCode code = 0;
    natsStatus status = natsInbox_Create(&c->inbox);
    if (status == NATS_OK)
        status = natsConnection_SubscribeSync(&c->subscription, l->connection, c->inbox);
    if (status == NATS_OK)
        status = natsSubscription_SetPendingLimits(c->subscription, -1, -1); /* each pull is bounded */
    if (status == NATS_OK)
        status = js_AddConsumer(&c->info, l->jetstream, w->bridge->stream, &config, NULL, &code);
    if (code == JSConsumerFilterNotSubsetErr)
        return halt(w, "the stream %s does not take the subject %s", w->bridge->stream, w->subject);
    return status == NATS_OK || nats_fail(status, "start reading the stream", &w->fault);
}

/* No answer is awaited, and a consumer that misses this expires. */
static void close_consumer(const follower *w, consumer *c) {
    char subject[512];
    if (c->info != NULL && snprintf(subject, sizeof subject, "$JS.API.CONSUMER.DELETE.%s.%s",
                                    w->bridge->stream, c->info->Name) > 0)
        natsConnection_PublishRequestString(w->bridge->nats.connection, subject, c->inbox, "");
    jsConsumerInfo_Destroy(c->info);
    natsSubscription_Destroy(c->subscription);
    natsInbox_Destroy(c->inbox);
}

static bool ask_for_more(follower *w, const consumer *c) {
    natsConnection *connection = w->bridge->nats.connection;
    char subject[512];
    char body[128];
    snprintf(subject, sizeof subject, "$JS.API.CONSUMER.MSG.NEXT.%s.%s", w->bridge->stream, c->info->Name);
    snprintf(body, sizeof body, "{\"batch\": %d, \"max_bytes\": %" PRId64 ", \"expires\": %lld}",
             PULL_MESSAGES, PULL_BYTES + natsConnection_GetMaxPayload(connection), PULL_MS * 1000000LL);
    natsStatus status = natsConnection_PublishRequestString(connection, subject, c->inbox, body);
    return status == NATS_OK || nats_fail(status, "read the stream", &w->fault);
}

/* A gap may hide messages that were trimmed. */
static bool relay(follower *w) {
    return (!w->has_gap || stream_check(w, &(position){0})) && daemon_send_queue(w);
}

static bool take_message(follower *w, consumer *c, natsMsg *message) {
    jsMsgMetaData *about = NULL;
    bool ok =
        (natsMsg_GetMetaData(&about, message) == NATS_OK && about->Sequence.Consumer == ++c->delivered) ||
        fail(&w->fault, FAULT_SYSTEM, "a message was lost on its way from NATS");
    if (ok && about->Sequence.Stream > w->last.seq) {
        w->pending = about->NumPending;
        daemon_queue(w, (position){about->Sequence.Stream, about->Timestamp},
                     natsMsg_GetSubject(message) + strlen(SUBJECT_PREFIX),
                     (span){natsMsg_GetData(message), (size_t)natsMsg_GetDataLength(message)});
    }
    jsMsgMetaData_Destroy(about);
    return ok && ((w->messages.size < RELAY_BYTES && w->count < RELAY_MESSAGES) || relay(w));
}

/* Moves the position over other models' messages, so that trimming those does not strand this one. The daemon
 * hears from its bridge in any case. */
static bool rest(follower *w) {
    position last;
    if (!stream_check(w, &last))
        return false;
    if (last.seq > w->applied.seq && stream_has_no_more(w))
        daemon_queue(w, last, NULL, span_of(""));
    w->pending = 0;
    return relay(w);
}

static bool header_is(natsMsg *message, const char *name, const char *wanted) {
    const char *value = "";
    return natsMsgHeader_Get(message, name, &value) == NATS_OK && strcmp(value, wanted) == 0;
}

static bool take_failure(follower *w, natsStatus status) {
    if (status == NATS_TIMEOUT && w->count > 0)
        return relay(w);
    if (status == NATS_NO_RESPONDERS)
        stream_take_next(w);
    return (w->count == 0 || relay(w)) && nats_fail(status, "read the stream", &w->fault);
}

/* A pull ends with its last message, or with a status, which has no reply subject. Servers after 2.9 send
 * both. */
static bool pull(follower *w, consumer *c) {
    bool ok = ask_for_more(w, c);
    for (size_t received = 0; ok && received < PULL_MESSAGES && !w->bridge->stopping;) {
        natsMsg *message = NULL;
        natsStatus status =
            natsSubscription_NextMsg(&message, c->subscription, w->count > 0 ? 0 : PULL_MS + NATS_WAIT_MS);
        if (status != NATS_OK) {
            ok = take_failure(w, status);
            continue;
        }
        bool is_status = natsMsg_GetReply(message) == NULL;
        bool ends = is_status && !header_is(message, "Description", "Batch Completed");
        if (ends && received == 0 && !header_is(message, "Status", "408"))
            ok = fail(&w->fault, FAULT_SYSTEM, "NATS has ended the reading");
        else
            ok = is_status || take_message(w, c, message);
        natsMsg_Destroy(message);
        if (ends)
            return ok && (w->count == 0 || relay(w)) && (received > 0 || rest(w));
        received += !is_status;
    }
    return ok;
}

static bool begin(follower *w, consumer *c) {
    if (!daemon_ask_position(w) || !stream_check(w, &(position){0}) || !stream_check_history(w) ||
        !open_consumer(w, c))
        return false;
    w->pending = c->info->NumPending;
    return daemon_send_queue(w);
}

void follower_run(follower *w) {
    snprintf(w->subject, sizeof w->subject, SUBJECT_PREFIX "%s", w->model ? w->model : ">");
    w->daemon->rpc.cancelled = &w->bridge->stopping;
    for (fault told = {0}; !w->halted && !w->bridge->stopping; nats_Sleep(NATS_RETRY_MS)) {
        consumer c = {0};
        if (begin(w, &c)) {
            fprintf(stderr, "percept-nats: following %s in %s after message %" PRIu64 "\n", w->subject,
                    w->bridge->stream, w->applied.seq);
            told = (fault){0};
            while (!w->bridge->stopping && pull(w, &c)) {
            }
        }
        close_consumer(w, &c);
        if (!w->halted && !w->bridge->stopping && strcmp(told.message, w->fault.message) != 0)
            fprintf(stderr, "percept-nats: warning: %s; trying again\n", w->fault.message);
        told = w->fault;
    }
    buffer_fini(&w->messages);
}
