/* Following a replicated stream, so that every daemon that follows it holds the same models. */
#pragma once

#include "daemon/engine/ops/loop_parts.h"
#include "daemon/replication/cursors.h"

/* All of it is the loop's. */
typedef struct {
    follower follower; /* first, so that the engine's calls can find the rest */
    const loop_parts *engine;
    cursors cursors;
    uint64_t record_number;     /* of the record that holds the cursors */
    TAILQ_HEAD(, relay) relays; /* that are under way or waiting, oldest first */
} replication;

/* A hash of the names that the stream's models had at message `seq`, leaving one model out. */
uint64_t replication_hash_names(const replication *r, uint64_t stream_hash, uint64_t seq, span left_out);
/* How far one model, which need not exist, has followed the stream; and how far all have. */
stream_position replication_position(const replication *r, const char *stream, span model);
stream_position replication_position_of_all(const replication *r, const char *stream);
/* The furthest that any model has got, which an import may put ahead of `position`. */
stream_position replication_furthest(const replication *r, const char *stream, stream_position position);

/* Give its follower to engine_create(), and then set `engine`. */
void replication_init(replication *r);
/* Once the engine is destroyed. */
void replication_fini(replication *r);
