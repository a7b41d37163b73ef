/* Where in a replicated stream a model stands. It travels in exports, so a new node reads only the tail. */
#pragma once

#include "proto/wire/pack.h"

typedef struct {
    uint64_t seq;
    uint64_t time_ns; /* of that message, which tells it from another that later gets the same number */
} stream_position;

typedef struct {
    char stream[MAX_NAME_BYTES + 1]; /* empty for a model that is fed directly */
    char model[MAX_NAME_BYTES + 1];
    stream_position position; /* the model holds every message of its own up to here */
    uint64_t born;            /* the message that made it */
    uint64_t names_hash; /* a hash of the names of all the stream's models at that position, or 0 if they are
                        not known */
} origin;

static inline bool origin_is_set(const origin *o) {
    return o->stream[0] != '\0';
}

void origin_write(const origin *o, buffer *out);
bool origin_read(origin *o, const object *stored, fault *f);
/* These two take a position's numbers as two entries of a list. */
void position_write(stream_position position, buffer *out);
bool position_read(const object *two, stream_position *position, fault *f);
