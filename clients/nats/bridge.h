/* The state of percept-nats. */
#pragma once

#include "clients/c/client.h"
#include "clients/nats/connection.h"

#include <pthread.h>
#include <semaphore.h>

enum { MOST_SKIPS = 64 };

/* What all followers share. */
typedef struct {
    nats_link nats;
    const char *stream;
    int replicas;
    bool adopts;
    uint64_t skips[MOST_SKIPS]; /* messages that the operator has said to pass over */
    size_t skip_count;
    size_t pull_bytes; /* each follower's share */
    sem_t large_pulls; /* limits how many followers fetch a message that is larger than that */
    atomic_bool has_logged_batch_limit;
    atomic_bool stopping;
} bridge;

typedef struct {
    uint64_t seq;
    int64_t time_ns;
} position;

/* A thread that follows one subject. A function that takes one fills its `fault` on failure. */
typedef struct {
    bridge *bridge;
    const char *model; /* NULL: all */
    percept_client *daemon;
    pthread_t thread;
    fault fault;
    bool halted; /* the fault is permanent, so it does not try again */

    char subject[sizeof SUBJECT_PREFIX + MAX_NAME_BYTES];
    position applied;
    position furthest;        /* that any model holds; an import may be ahead of `applied` */
    int64_t suspect_since_ms; /* since when the stream has seemed to be gone or behind, or 0 */

    /* They last until the connection is closed: libnats before 3.6.1 can crash if a subscription goes while
     * messages still arrive for it. */
    natsInbox *inbox;
    natsSubscription *subscription;
    uint64_t pulls;

    /* The messages on their way to the daemon. */
    buffer messages;
    size_t count;
    position last;
    bool has_gap;
    uint64_t pending;
} follower;

/* Stops the follower for good, with that message. Evaluates to false. */
#define halt(w, ...) ((w)->halted = true, fail(&(w)->fault, FAULT_SYSTEM, __VA_ARGS__))

bool daemon_ask_position(follower *w);
/* With a NULL `model` it only moves the position. */
void daemon_queue(follower *w, position at, const char *model, span body);
bool daemon_send_queue(follower *w);

/* Creates the stream if it is absent and nothing was ever read from it. Refuses one that has lost what comes
 * after the applied position, and gives its last. */
bool stream_check(follower *w, position *last);
/* Refuses a stream whose message at the applied position is not the one that was applied. */
bool stream_check_history(follower *w);
/* Queues the next message without a consumer. libnats takes an empty one with the header "Status: 503" for an
 * error, so no consumer can get past it. */
void stream_take_next(follower *w);
/* Whether nothing after the applied position is the follower's. */
bool stream_has_no_more(follower *w);

/* The stream from the follower's position on. A zeroed one is closed. */
typedef struct {
    jsConsumerInfo *info;
    uint64_t delivered;
    size_t batch;       /* the most messages that a pull may ask for */
    bool next_is_large; /* probably larger than the follower's share */
    bool may_have_lost; /* messages, since a pull has ended with no status */
} consumer;

bool consumer_open(follower *w, consumer *c);
void consumer_close(const follower *w, consumer *c);
/* Asks for messages, and relays those that come. */
bool consumer_pull(follower *w, consumer *c);
/* Divides among so many followers what may be on its way from the server at once. */
void bridge_share_pulls(bridge *b, size_t followers);
