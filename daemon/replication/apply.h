/* What a stream does to one model, in that model's queue. The job's context is a stream_step. Each holds the
 * model's changes back from the journal, for the relay to release. */
#pragma once

#include "daemon/replication/replication.h"

typedef struct {
    const char *stream;
    stream_position position; /* these two are of the message at hand */
    span subject;
    bool covers_all; /* the relay is for all models */
    bool adopting;
} stream_step;

/* Applies the job's message. A bad one is skipped, and the job is then marked as rejected. False if another
 * node might have taken it. */
bool apply_message(call *c);
/* Drops or adopts a local model that a new cursor covers. */
bool apply_takeover(call *c);

/* The operation `relay`. relay.c says how it works. */
bool relay_begin(follower *self, call *c);
