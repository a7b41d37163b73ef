/* Following a replicated stream, so that every daemon that follows it holds the same models. */
#pragma once

#include "daemon/engine/loop_parts.h"
#include "daemon/replication/cursors.h"

/* All of it is the loop's. */
typedef struct {
    follower follower; /* first, so that the engine's calls can find the rest */
    const loop_parts *engine;
    cursors cursors;
    uint64_t record_number;     /* of the record that holds the cursors */
    TAILQ_HEAD(, relay) relays; /* that are under way or waiting, oldest first */
} replication;

/* Give its follower to engine_create(), and then set `engine`. */
void replication_init(replication *r);
/* Once the engine is destroyed. */
void replication_fini(replication *r);

/* For relay.c. Up to where a model, present or not, has had its messages; and up to where all have. */
stream_position replication_position(const replication *r, const char *stream, span model);
stream_position replication_position_of_all(const replication *r, const char *stream);
/* The furthest that any model has got, which an import may put ahead of `position`. */
stream_position replication_furthest(const replication *r, const char *stream, stream_position position);
bool relay_begin(follower *self, call *c);
