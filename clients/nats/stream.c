/* Whether the stream is there, and still continues from the daemon's position. */
#include "clients/nats/follower.h"
#include "proto/base/clock.h"

#include <inttypes.h>

#define START_ANEW "; start a daemon with an empty state folder, and import another node's exports"

/* A new leader may answer before it has caught up, so bad news that could pass must last this long. */
enum { DOUBT_MS = 3000 };

static bool doubt(follower *w) {
    w->doubted_since_ms = w->doubted_since_ms ? w->doubted_since_ms : clock_ms();
    w->halted = clock_ms() - w->doubted_since_ms > DOUBT_MS;
    return false;
}

static bool fail_to(follower *w, natsStatus status, jsErrCode code, const char *doing) {
    w->halted = code == JSStreamReplicasNotSupportedErr || code == JSStreamSubjectOverlapErr ||
                code == JSNotEnabledForAccountErr;
    w->doubted_since_ms = 0;
    if (status == NATS_NO_RESPONDERS)
        return fail(&w->fault, FAULT_SYSTEM, "cannot %s: JetStream does not answer; is it enabled?", doing);
    return nats_fail(status, doing, &w->fault);
}

static bool find_stream(follower *w, jsStreamInfo **info) {
    const bridge *b = w->bridge;
    jsErrCode code = 0;
    natsStatus status = js_GetStreamInfo(info, b->nats.jetstream, b->stream, NULL, &code);
    if (status != NATS_NOT_FOUND)
        return status == NATS_OK || fail_to(w, status, code, "look up the stream");
    if (w->applied.seq > 0)
        return fail(&w->fault, FAULT_SYSTEM,
                    "the stream %s is gone, though the daemon has applied it up to %" PRIu64, b->stream,
                    w->applied.seq) ||
               doubt(w);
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

static bool check_state(follower *w, const jsStreamInfo *info) {
    const char *name = w->bridge->stream;
    const jsStreamState *state = &info->State;
    if (info->Config->Retention != js_LimitsPolicy)
        return halt(w, "the stream %s deletes messages once they are read; its retention must be \"limits\"",
                    name);
    if (state->FirstSeq > w->applied.seq + 1)
        return halt(w,
                    "the stream %s was trimmed past the daemon: it starts at %" PRIu64
                    ", and the daemon needs %" PRIu64 START_ANEW,
                    name, state->FirstSeq, w->applied.seq + 1);
    if (w->model == NULL && w->has_gap && state->NumDeleted > 0)
        return halt(w, "messages after %" PRIu64 " were deleted from the stream %s" START_ANEW,
                    w->applied.seq, name);
    if (state->LastSeq < w->applied.seq)
        return fail(&w->fault, FAULT_SYSTEM,
                    "the stream %s went backwards: it ends at %" PRIu64
                    ", and the daemon has applied it up to %" PRIu64,
                    name, state->LastSeq, w->applied.seq) ||
               doubt(w);
    w->doubted_since_ms = 0;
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
    if (w->applied.seq == 0)
        return true;
    natsStatus status =
        js_GetMsg(&message, w->bridge->nats.jetstream, w->bridge->stream, w->applied.seq, NULL, &code);
    if (status != NATS_OK)
        return status == NATS_NOT_FOUND || fail_to(w, status, code, "read the stream");
    bool same = natsMsg_GetTime(message) == w->applied.time_ns;
    natsMsg_Destroy(message);
    return same || halt(w,
                        "the stream %s went backwards: its message %" PRIu64
                        " is not the one that the daemon applied",
                        w->bridge->stream, w->applied.seq);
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
