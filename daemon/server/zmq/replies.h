/* Sending replies, and bounding what ZeroMQ holds for a client that does not read them. */
#pragma once

#include "daemon/engine/engine.h"

enum { UNSENT_COUNTERS = 1024 };

typedef struct {
    void *socket;
    size_t max_memory_bytes;
    atomic_size_t all_unsent;
    /* Bytes that ZeroMQ holds for clients, by a hash of the client. Its own thread counts them down. */
    atomic_size_t unsent[UNSENT_COUNTERS];
} replies;

/* The envelope is the frames to send back, each preceded by its size. False if the reply was dropped. */
bool replies_send(replies *all, span envelope, reply *r);

static inline span envelope_client(span envelope) {
    span client = {"", 0};
    span_take_sized(&envelope, &client);
    return client;
}
