/* Pulling messages from JetStream. The library's own fetch waits for a full batch, which would hold back a
 * slow stream.
 *
 * All followers share one connection, and the server cuts that off as slow once 64 MiB wait in it. So each
 * pull asks for no more than its follower's share, and a message that is larger is fetched alone, under a
 * semaphore. */
#include "clients/nats/bridge.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    PULL_MESSAGES = 4096,
    PULL_BYTES = 8 << 20,
    ALL_PULLS_BYTES = 16 << 20, /* and as much again for the large ones */
    PULL_MS = 500,
    RELAY_BYTES = 512 << 10,
    RELAY_MESSAGES = 512,
    UNUSED_CONSUMER_S = 60,
    SUBJECT_BYTES = 512,
};

typedef struct {
    char
        reply_to[SUBJECT_BYTES]; /* unique, so that an earlier pull's status is not mistaken for this one's */
    size_t wanted;
    size_t received;
    bool holds_semaphore;
    bool has_ended;
    bool has_expired;
} pull;

void bridge_share_pulls(bridge *b, size_t followers) {
    size_t largest = size_max((size_t)natsConnection_GetMaxPayload(b->nats.connection), 1);
    b->pull_bytes = size_min(ALL_PULLS_BYTES / followers, PULL_BYTES);
    sem_init(&b->large_pulls, 0, (unsigned)size_max(ALL_PULLS_BYTES / largest, 1));
}

/* Sends the queue to the daemon. If its numbers have a gap, the stream may have been trimmed, so that is
 * checked first. */
static bool relay_queue(follower *w) {
    return (!w->has_gap || stream_check(w, &(position){0})) && daemon_send_queue(w);
}

/* For a stream that has had nothing for a while. Moves the position past other models' messages, so that
 * trimming those does not stop this follower. The relay also shows the daemon that its bridge is alive. */
static bool relay_when_idle(follower *w) {
    position last;
    if (!stream_check(w, &last))
        return false;
    if (last.seq > w->applied.seq && stream_has_no_more(w))
        daemon_queue(w, last, NULL, span_of(""));
    w->pending = 0;
    return relay_queue(w);
}

static natsStatus subscribe(follower *w) {
    char subject[SUBJECT_BYTES];
    natsStatus status = w->inbox ? NATS_OK : natsInbox_Create(&w->inbox);
    if (status != NATS_OK || w->subscription != NULL)
        return status;
    snprintf(subject, sizeof subject, "%s.*", w->inbox);
    status = natsConnection_SubscribeSync(&w->subscription, w->bridge->nats.connection, subject);
    if (status != NATS_OK)
        return status;
    return natsSubscription_SetPendingLimits(w->subscription, -1, -1); /* each pull is bounded */
}

/* The server writes its own limit into each consumer. */
static void obey_batch_limit(follower *w, consumer *c) {
    int64_t limit = c->info->Config->MaxRequestBatch;
    c->batch = limit > 0 ? size_min((size_t)limit, PULL_MESSAGES) : PULL_MESSAGES;
    if (c->batch < PULL_MESSAGES && !atomic_exchange(&w->bridge->has_logged_batch_limit, true))
        fprintf(stderr,
                "percept-nats: pulling %zu messages at a time, which is the server's max_request_batch\n",
                c->batch);
}

bool consumer_open(follower *w, consumer *c) {
    jsConsumerConfig config;
    jsConsumerConfig_Init(&config);
    config.DeliverPolicy = js_DeliverByStartSequence;
    config.OptStartSeq = w->applied.seq + 1;
    config.AckPolicy = js_AckNone;
    config.FilterSubject = w->subject;
    config.InactiveThreshold = UNUSED_CONSUMER_S * 1000000000LL;
    config.MemoryStorage = true;
    jsErrCode code = 0;
    natsStatus status = subscribe(w);
    if (status == NATS_OK)
        status = js_AddConsumer(&c->info, w->bridge->nats.jetstream, w->bridge->stream, &config, NULL, &code);
    if (code == JSConsumerFilterNotSubsetErr)
        return halt(w, "the stream %s does not take the subject %s", w->bridge->stream, w->subject);
    if (status != NATS_OK)
        return nats_fail(status, "start reading the stream", &w->fault);
    obey_batch_limit(w, c);
    return true;
}

/* No answer is awaited, and a consumer that misses this expires. */
void consumer_close(const follower *w, consumer *c) {
    char subject[SUBJECT_BYTES];
    char reply_to[SUBJECT_BYTES];
    if (c->info == NULL)
        return;
    snprintf(subject, sizeof subject, "$JS.API.CONSUMER.DELETE.%s.%s", w->bridge->stream, c->info->Name);
    snprintf(reply_to, sizeof reply_to, "%s.closed", w->inbox);
    natsConnection_PublishRequestString(w->bridge->nats.connection, subject, reply_to, "");
    jsConsumerInfo_Destroy(c->info);
}

static bool begin_pull(follower *w, const consumer *c, pull *p) {
    char subject[SUBJECT_BYTES];
    char body[128];
    while (c->next_is_large && !p->holds_semaphore)
        p->holds_semaphore = sem_wait(&w->bridge->large_pulls) == 0;
    p->wanted = p->holds_semaphore ? 1 : c->batch;
    snprintf(p->reply_to, sizeof p->reply_to, "%s.%" PRIu64, w->inbox, ++w->pulls);
    snprintf(subject, sizeof subject, "$JS.API.CONSUMER.MSG.NEXT.%s.%s", w->bridge->stream, c->info->Name);
    snprintf(body, sizeof body, "{\"batch\": %zu, \"max_bytes\": %zu, \"expires\": %lld}", p->wanted,
             p->holds_semaphore ? 0 : w->bridge->pull_bytes, PULL_MS * 1000000LL);
    natsStatus status =
        natsConnection_PublishRequestString(w->bridge->nats.connection, subject, p->reply_to, body);
    return status == NATS_OK || nats_fail(status, "read the stream", &w->fault);
}

/* A message that an earlier consumer delivered is ignored. */
static bool take_message(follower *w, consumer *c, pull *p, natsMsg *message) {
    jsMsgMetaData *about = NULL;
    bool ok = natsMsg_GetMetaData(&about, message) == NATS_OK;
    bool is_ours = ok && strcmp(about->Consumer, c->info->Name) == 0;
    if (is_ours)
        ok = about->Sequence.Consumer == ++c->delivered;
    if (ok && is_ours) {
        span body = {natsMsg_GetData(message), (size_t)natsMsg_GetDataLength(message)};
        p->has_ended = ++p->received == p->wanted;
        w->pending = about->NumPending;
        c->next_is_large = w->pending > 0 && 2 * body.size > w->bridge->pull_bytes;
        if (about->Sequence.Stream > w->last.seq)
            daemon_queue(w, (position){about->Sequence.Stream, about->Timestamp},
                         natsMsg_GetSubject(message) + strlen(SUBJECT_PREFIX), body);
    }
    jsMsgMetaData_Destroy(about);
    return ok || fail(&w->fault, FAULT_SYSTEM, "a message was lost on its way from NATS");
}

static const char *header_of(natsMsg *message, const char *name) {
    const char *value = NULL;
    return natsMsgHeader_Get(message, name, &value) == NATS_OK ? value : "";
}

/* A pull ends with its last message, or with a status. Servers after 2.9 send both. */
static bool take_status(follower *w, consumer *c, pull *p, natsMsg *message) {
    const char *code = header_of(message, "Status");
    const char *reason = header_of(message, "Description");
    if (strcmp(natsMsg_GetSubject(message), p->reply_to) != 0)
        return true;
    p->has_ended = true;
    p->has_expired = strcmp(code, "408") == 0;
    if (strstr(reason, "Exceeds MaxBytes") != NULL) {
        c->next_is_large |= p->received == 0;
        return true;
    }
    return p->has_expired || p->received > 0 || strcmp(reason, "Batch Completed") == 0 ||
           fail(&w->fault, FAULT_SYSTEM, "NATS has ended the reading: %s %s", code, reason);
}

/* nats-server 2.9 silently drops a pull that expires while it is served, so silence is ordinary. */
static bool take_failure(follower *w, consumer *c, pull *p, natsStatus status) {
    if (status == NATS_TIMEOUT && w->count > 0)
        return relay_queue(w);
    if (status == NATS_TIMEOUT) {
        p->has_ended = p->has_expired = c->may_have_lost = true;
        return true;
    }
    if (status == NATS_NO_RESPONDERS)
        stream_take_next(w);
    return (w->count == 0 || relay_queue(w)) && nats_fail(status, "read the stream", &w->fault);
}

static bool take_next(follower *w, consumer *c, pull *p) {
    natsMsg *message = NULL;
    natsStatus status =
        natsSubscription_NextMsg(&message, w->subscription, w->count > 0 ? 0 : PULL_MS + NATS_WAIT_MS);
    if (status != NATS_OK)
        return take_failure(w, c, p, status);
    bool ok =
        natsMsg_GetReply(message) == NULL ? take_status(w, c, p, message) : take_message(w, c, p, message);
    natsMsg_Destroy(message);
    return ok;
}

/* Silence may also mean that the consumer is gone, or that what it sent was lost with a connection. The
 * answer comes behind any messages that are still on their way. */
static bool check_consumer(follower *w, consumer *c) {
    jsConsumerInfo *now = NULL;
    natsStatus status =
        js_GetConsumerInfo(&now, w->bridge->nats.jetstream, w->bridge->stream, c->info->Name, NULL, NULL);
    if (status != NATS_OK)
        return nats_fail(status, "go on reading the stream", &w->fault);
    uint64_t queued = 0;
    natsSubscription_QueuedMsgs(w->subscription, &queued);
    c->may_have_lost = now->Delivered.Consumer != c->delivered;
    jsConsumerInfo_Destroy(now);
    return !c->may_have_lost || queued > 0 ||
           fail(&w->fault, FAULT_SYSTEM, "a message was lost on its way from NATS");
}

static bool queue_is_full(const follower *w) {
    return w->messages.size >= RELAY_BYTES || w->count >= RELAY_MESSAGES;
}

/* The semaphore is released before the message is relayed, so that a slow model holds up no other. */
bool consumer_pull(follower *w, consumer *c) {
    pull p = {0};
    bool ok = begin_pull(w, c, &p);
    c->next_is_large = false;
    while (ok && !p.has_ended && !w->bridge->stopping)
        ok = queue_is_full(w) ? relay_queue(w) : take_next(w, c, &p);
    if (p.holds_semaphore)
        sem_post(&w->bridge->large_pulls);
    if (!ok || (w->count > 0 && !relay_queue(w)))
        return false;
    if (!p.has_expired || p.received > 0)
        return true;
    return (!c->may_have_lost || check_consumer(w, c)) && relay_when_idle(w);
}
