/* Replies on their way out. One may wait for a job or a commit; each client still gets its own in order. */
#pragma once

#include "daemon/engine/histogram.h"
#include "proto/base/dict.h"
#include "proto/wire/pack.h"

#include <stdatomic.h>
#include <sys/queue.h>

enum { UNSENT_COUNTERS = 1024 };

typedef struct reply {
    buffer envelope; /* the frames to send back, each preceded by its size */
    buffer body;
    fields fields;  /* handlers add to this */
    fields opening; /* the fields that an error keeps */
    size_t opening_bytes;
    uint64_t ticket; /* the commit that must be done first, or 0 */
    bool deferred;   /* a job will fill it, and clear this */
    size_t counted_bytes;
    uint64_t start_ns;
    histogram *latency; /* may be NULL */
    STAILQ_ENTRY(reply) link;
} reply;

typedef struct {
    void *socket;
    dict waiting; /* a queue for each client that has one */
    size_t waiting_count;
    size_t waiting_bytes;
    uint64_t dropped;
    /* Bytes that ZeroMQ holds for clients, by a hash of the client. Its own thread counts them down. */
    atomic_size_t unsent[UNSENT_COUNTERS];
} replies;

reply *reply_create(void);
void reply_destroy(reply *r);
/* Starts the body as a success. `id` may be NULL. */
void reply_open(reply *r, const object *id);
/* Replaces what was added since reply_open(). */
void reply_fail(reply *r, const fault *f);

/* Takes the reply over, and sends it as soon as it may go. A deferred one must have been given room first. */
void replies_submit(replies *all, reply *r, uint64_t done_ticket);
bool replies_make_room(replies *all, const reply *r);
void replies_flush(replies *all, uint64_t done_ticket);
/* Whether so much is waiting that no more requests should be read for now. */
bool replies_congested(const replies *all);
void replies_fini(replies *all);
