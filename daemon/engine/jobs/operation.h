/* What the engine knows of an operation of the protocol. ops/ has one for each. */
#pragma once

#include <stdbool.h>

typedef struct call call;
typedef struct operation operation;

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
