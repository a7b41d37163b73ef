/* An operation of the protocol. Routing, checks and the OpenAPI description follow from these. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct call call;
typedef struct operation operation;
enum { MOST_OPERATIONS = 40 };

enum {
    NEEDS_MODEL = 1 << 0,
    WRITES = 1 << 1, /* the reply waits for the disk */
    PUSHABLE = 1 << 2,
    RELAYABLE = 1 << 3,
    CHANGES = 1 << 4,      /* a model that a stream feeds takes it only from that stream */
    ONLY_READS = 1 << 5,   /* it may be answered in the middle of another sender's message */
    NO_QUEUE = 1 << 6,     /* it is about no one model, so it does not wait for the one that it names */
    GOES_ALONE = 1 << 7,   /* it waits for its sender's earlier requests, and the later ones wait for it */
    LISTS_MODELS = 1 << 8, /* the loop adds the names of all models to its reply */
    COUNTS_REJECTED = 1 << 9,
    NOT_FOR_SHADOWS = 1 << 10, /* they get it from the model that they shadow */
    SPANS_MODELS = 1 << 11,    /* it reads or changes all models, so no key with a pattern may ask for it */
    SENDS_CHUNKS = 1 << 12,    /* later chunks are found by their transfer, and need no model name */
    MAKES_ROOM =
        1 << 13, /* it is taken while the disk is full, unless its handler finds that it would write */
    ONLY_ANSWERS =
        1 << 14, /* it changes nothing, so it stops once its sender has gone, as does one that only reads */
    TAKES_SETTINGS = 1 << 15, /* every setting of a model is a field */
    GIVES_NEXT_SEQ = 1 << 16, /* to a request that names its producer, even in a refusal */
};

typedef struct {
    const char *name;
    enum {
        TYPE_SWITCH,
        TYPE_COUNT, /* a whole number from `least` to `most` */
        TYPE_SWITCH_OR_COUNT,
        TYPE_TEXT, /* of `least` to `most` bytes */
        TYPE_NAME,
        TYPE_BYTES,
        TYPE_LIST, /* whoever reads a list or a map checks its items */
        TYPE_MAP,
        TYPE_EXAMPLES, /* a list of maps that have the `more_keys`; the model's task checks it */
        TYPE_OTHER,    /* the model's task checks this too */
    } type;
    const char *help;
    uint64_t least, most;
    const char *shape; /* from TYPE_LIST on: its key among the "shapes" of schemas.json */
    bool is_required;
    bool allows_nil;          /* which is then the same as leaving it out */
    const char *needs[3];     /* the fields that must come with it, and NULL */
    const char *only_without; /* it is ignored if that other field is given */
    bool is_checked_late;     /* the handler must check it, once it has found the transfer or stream */
} request_field;

/* What only the loop can give a handler. */
typedef struct loop_parts loop_parts;

struct operation {
    const char *name;
    const char *help;
    bool (*run)(call *);
    unsigned rights;
    unsigned traits;
    /* Both lists are optional, and end in a NULL name. */
    const request_field *fields;  /* besides op, model and id */
    const char *const *more_keys; /* the parts of one example, or settings, which have their own checks */
    /* In place of `run`, this one begins on the loop. It may set the job's `run` for the model's queue. */
    bool (*begin)(call *, const loop_parts *);
};

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument declares a variable
#define EACH_FIELD(each, op) for (const request_field *each = (op)->fields; each && each->name; each++)
