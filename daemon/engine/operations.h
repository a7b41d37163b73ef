/* The protocol's operations, and how a message is routed to one. */
#pragma once

#include "daemon/engine/call.h"

enum {
    NEEDS_MODEL = 1 << 0,
    WRITES = 1 << 1, /* the reply waits for the disk */
    PUSHABLE = 1 << 2,
    RELAYABLE = 1 << 3,
    CHANGES = 1 << 4,      /* what a model that a stream feeds refuses from anyone else */
    ONLY_READS = 1 << 5,   /* it may be answered in the middle of another sender's message */
    NO_QUEUE = 1 << 6,     /* it is about no one model, so it does not wait for the one that it names */
    GOES_ALONE = 1 << 7,   /* it waits for its sender's earlier requests, and the later ones wait for it */
    LISTS_MODELS = 1 << 8, /* the loop adds the names of all models to its reply */
    COUNTS_REJECTED = 1 << 9,
    NOT_FOR_SHADOWS = 1 << 10, /* they get it from the model that they shadow */
    SPANS_MODELS = 1 << 11,    /* it reads or changes all models, so no key with a pattern may ask for it */
    SENDS_CHUNKS = 1 << 12,    /* a request for a later one goes by its transfer, and need name no model */
    MAKES_ROOM =
        1 << 13, /* it is taken while the disk is full, unless its handler finds that it would write */
    ONLY_ANSWERS =
        1 << 14, /* it changes nothing, so it stops once its sender has gone, as does one that only reads */
};

/* What only the loop can give a handler. */
typedef struct loop_parts loop_parts;

struct operation {
    const char *name;
    const char *help;
    bool (*run)(call *);
    unsigned rights;
    unsigned traits;
    const char *const *keys; /* NULL: the settings */
    /* In place of `run`, this one begins on the loop. It may set the job's `run` for the model's queue. */
    bool (*begin)(call *, const loop_parts *);
};

extern const operation operations[];
extern const size_t operation_count;

/* NULL if there is none of that name. */
const operation *operation_find(span name);

/* Where a message goes. */
typedef struct {
    const operation *operation; /* NULL if the message will be refused before it gets to one */
    span model;                 /* empty for the queue of no model */
    bool only_reads;
    span shadowed;   /* the model that a `create` would have it shadow, or empty */
    bool is_checked; /* a small message is checked on the way, so that it need not be walked twice */
} route;

/* It looks at few fields, so it is quick even for a message that will take long to decode. */
route route_message(span message, const grant *g, bool pushed);

/* The same for a stream's message. `model` is empty unless the message names one, and is not for learning. */
route route_streamed(span message);

/* Decodes the job's message, carries it out and fills the reply, whatever the message holds. */
bool dispatch(call *c);
/* The same on the loop, for an operation that has `begin`. */
bool dispatch_beginning(call *c, const loop_parts *parts);
/* Turns the reply into the call's fault, and is false. */
bool dispatch_refuse(call *c);
