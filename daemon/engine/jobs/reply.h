/* The body of a reply, while it is being written. */
#pragma once

#include "proto/wire/pack.h"

/* It must stay where it is once it has been opened. */
typedef struct {
    buffer body;
    fields fields;  /* handlers add to this */
    fields opening; /* the fields that an error keeps */
    size_t opening_bytes;
    bool is_error;
    fault_code code;          /* of an error */
    bool is_large_prediction; /* the client could ask for it in smaller parts */
    bool has_changed_model; /* so it must not be turned into a refusal, which promises that nothing changed */
} reply;

/* Starts the body as a success. `id` may be NULL. */
void reply_open(reply *r, const object *id);
/* Replaces what was added since reply_open(). */
void reply_fail(reply *r, const fault *f);
/* Adds the fields that say which state of which model a message is about. */
void pack_model_mark(fields *map, span model, uint64_t epoch, uint64_t version);
