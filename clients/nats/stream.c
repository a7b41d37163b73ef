/* Whether the stream is there, and still continues from the daemon's position. */
#include "clients/nats/bridge.h"

#include <inttypes.h>
#include <stdlib.h>

#define START_ANEW "; start a daemon with an empty state folder, and import another node's exports"

/* In a cluster, a server that was paused or has just been elected may answer from an old state. */
enum { CLUSTER_GRACE_MS = 60000, GRACE_MS = 1000, MOST_STEPS = 1000, MOST_TRIES = 4 };

/* For a failure that such a stale answer could explain. Always returns false. */
static bool halt_if_lasting(follower *w) {
    char **servers = NULL;
    int count = 0;
    natsConnection_GetServers(w->bridge->nats.connection, &servers, &count);
    for (int i = 0; i < count; i++)
        free(servers[i]);
    free(servers);
    w->suspect_since_ms = w->suspect_since_ms ? w->suspect_since_ms : clock_ms();
    w->halted = clock_ms() - w->suspect_since_ms > (count > 1 ? CLUSTER_GRACE_MS : GRACE_MS);
    return false;
}

static bool fail_to(follower *w, natsStatus status, jsErrCode code, const char *doing) {
    w->halted = code == JSStreamReplicasNotSupportedErr || code == JSStreamSubjectOverlapErr ||
                code == JSNotEnabledForAccountErr;
    w->suspect_since_ms = 0;
    if (status == NATS_NO_RESPONDERS)
        return fail(&w->fault, FAULT_SYSTEM, "cannot %s: JetStream does not answer; is it enabled?", doing);
    return nats_fail(status, doing, &w->fault);
}

static bool find_stream(follower *w, jsStreamInfo **info) {
    const bridge *b = w->bridge;
    jsErrCode code = 0;
    natsStatus status = NATS_OK;
    int tries = 0;
    do /* a time-out is ordinary for a busy server */
        status = js_GetStreamInfo(info, b->nats.jetstream, b->stream, NULL, &code);
    while (status == NATS_TIMEOUT && ++tries < MOST_TRIES && !b->stopping);
    if (status != NATS_NOT_FOUND)
        return status == NATS_OK || fail_to(w, status, code, "look up the stream");
    if (w->furthest.seq > 0)
        return fail(&w->fault, FAULT_SYSTEM,
                    "the stream %s is gone, though the daemon has applied it up to %" PRIu64, b->stream,
                    w->furthest.seq) ||
               halt_if_lasting(w);
    jsStreamConfig config;
    jsStreamConfig_Init(&config);
    config.Name = b->stream;
    config.Subjects = (const char *[]){SUBJECT_PREFIX ">"};
    config.SubjectsLen = 1;
    config.Storage = js_FileStorage;
    config.Replicas = b->replicas;
    status = js_AddStream(info, b->nats.jetstream, &config, NULL, &code);
    return status == NATS_OK || fail_to(w, status, code, "create the stream");
}

static bool start_late(follower *w, uint64_t first) {
    if (w->furthest.seq == 0 && w->bridge->adopts && w->count == 0) {
        daemon_queue(w, (position){first - 1, 0}, NULL, span_of(""));
        return daemon_send_queue(w);
    }
    const char *advice =
        w->applied.seq > 0 ? START_ANEW
        : w->furthest.seq > 0
            ? "; its imports are not all of the stream's models, or came from a node with --models"
            : "; import another node's exports first, or see --adopt";
    return halt(
        w, "the stream %s was trimmed past the daemon: it starts at %" PRIu64 ", and %s needs %" PRIu64 "%s",
        w->bridge->stream, first, w->subject, w->applied.seq + 1, advice);
}

static bool check_state(follower *w, const jsStreamInfo *info) {
    const char *name = w->bridge->stream;
    const jsStreamState *state = &info->State;
    if (info->Config->Retention != js_LimitsPolicy)
        return halt(w, "the stream %s deletes messages once they are read; its retention must be \"limits\"",
                    name);
    if (state->FirstSeq > w->applied.seq + 1 && !start_late(w, state->FirstSeq))
        return false;
    if (w->model == NULL && w->has_gap && state->NumDeleted > 0)
        return halt(w, "messages after %" PRIu64 " were deleted from the stream %s" START_ANEW,
                    w->applied.seq, name);
    if (state->LastSeq < w->furthest.seq)
        return fail(&w->fault, FAULT_SYSTEM,
                    "the stream %s went backwards: it ends at %" PRIu64
                    ", and the daemon has applied it up to %" PRIu64,
                    name, state->LastSeq, w->furthest.seq) ||
               halt_if_lasting(w);
    w->suspect_since_ms = 0;
    return true;
}

bool stream_check(follower *w, position *last) {
    jsStreamInfo *info = NULL;
    bool ok = find_stream(w, &info) && check_state(w, info);
    if (ok)
        *last = (position){info->State.LastSeq, info->State.LastTime};
    jsStreamInfo_Destroy(info);
    return ok;
}

bool stream_check_history(follower *w) {
    natsMsg *message = NULL;
    jsErrCode code = 0;
    if (w->furthest.seq == 0)
        return true;
    natsStatus status =
        js_GetMsg(&message, w->bridge->nats.jetstream, w->bridge->stream, w->furthest.seq, NULL, &code);
    if (status != NATS_OK)
        return status == NATS_NOT_FOUND || fail_to(w, status, code, "read the stream");
    bool same = natsMsg_GetTime(message) == w->furthest.time_ns;
    natsMsg_Destroy(message);
    return same || halt(w,
                        "the stream %s went backwards: its message %" PRIu64
                        " is not the one that the daemon applied",
                        w->bridge->stream, w->furthest.seq);
}

/* The leader is asked, since the consumer may be on a server that lags. */
bool stream_has_no_more(follower *w) {
    natsMsg *message = NULL;
    natsStatus status =
        js_GetLastMsg(&message, w->bridge->nats.jetstream, w->bridge->stream, w->subject, NULL, NULL);
    bool none =
        status == NATS_NOT_FOUND || (status == NATS_OK && natsMsg_GetSequence(message) <= w->applied.seq);
    natsMsg_Destroy(message);
    return none;
}

void stream_take_next(follower *w) {
    bool found = false;
    for (int i = 0; !found && i < MOST_STEPS; i++) {
        natsMsg *message = NULL;
        if (js_GetMsg(&message, w->bridge->nats.jetstream, w->bridge->stream, w->last.seq + 1, NULL, NULL) !=
            NATS_OK)
            return;
        const char *subject = natsMsg_GetSubject(message);
        found = w->model ? strcmp(subject, w->subject) == 0
                         : span_starts(span_of(subject), span_of(SUBJECT_PREFIX));
        daemon_queue(w, (position){w->last.seq + 1, natsMsg_GetTime(message)},
                     found ? subject + strlen(SUBJECT_PREFIX) : NULL,
                     found ? (span){natsMsg_GetData(message), (size_t)natsMsg_GetDataLength(message)}
                           : span_of(""));
        natsMsg_Destroy(message);
    }
}
