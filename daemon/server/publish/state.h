/* The publisher's state, and what its parts do with it. Each part calls only those listed before it. */
#pragma once

#include "daemon/server/zmq/transport.h"

#include <sys/queue.h>
#include <uv.h>

/* Subscriptions to TOPIC_NONLINEAR, which has deltas too, are counted as those of TOPIC_DELTA. */
typedef enum {
    TOPIC_SNAPSHOT,
    TOPIC_DELTA,
    TOPIC_VERSION,
    TOPIC_ALARM,
    TOPIC_NONLINEAR,
    TOPIC_KINDS
} topic_kind;

/* What is rendered of a model: its snapshots, or its deltas. */
typedef struct {
    bool is_behind; /* the model has changed since the last */
    bool is_rendering;
    uint64_t next_ms; /* before which a change brings no other */
} series;

/* A model that has subscribers. It is a value in a dict of names. */
typedef struct watch {
    unsigned subscriptions[TOPIC_KINDS]; /* how many prefixes match each topic */
    unsigned due;                        /* a bit for each kind */
    TAILQ_ENTRY(watch) due_link;
    series snapshots;
    series deltas;
    bool delta_waits; /* until its interval has passed */
    TAILQ_ENTRY(watch) waiting_link;
    buffer told_alarms;   /* of model_alarm */
    bool heartbeat_waits; /* for a delta */
} watch;

/* Who has subscribed to a prefix. It is kept only while the publisher filters. */
typedef struct {
    size_t count;
    dict connections; /* those that have subscribed, and not unsubscribed. Some may have closed. */
} prefix_holders;

typedef struct publication {
    buffer topic;
    buffer body;
    STAILQ_ENTRY(publication) link;
} publication;

typedef struct {
    observer observer; /* first, so that the engine's calls can find the rest */
    engine *engine;
    const gate *gate;
    void *socket;
    bool needs_new_socket; /* before it can publish again */
    uv_loop_t *loop;
    uint64_t publish_interval_ms;
    uint64_t delta_interval_ms;

    dict prefixes; /* of prefix_holders */
    dict joined;   /* the prefixes that have had a new subscriber just now */
    dict watches;
    TAILQ_HEAD(, watch) due;
    TAILQ_HEAD(, watch) waiting;
    STAILQ_HEAD(, publication) outbox;
    uint64_t blocked_since_ms;
    uv_timer_t snapshot_timer;
    uv_timer_t delta_timer;
    uv_timer_t heartbeat_timer;
    uv_timer_t join_timer;
    uv_timer_t retry_timer;
} publisher;

/* Whether each subscription is narrowed to its key's pattern: see patterns.c. A change of this brings a new
 * socket. */
static inline bool publisher_filters(const publisher *p) {
    return p->gate->allowed != NULL && p->gate->allowed->has_limited_reader;
}

/* watches.c */
void watch_make_due(publisher *p, watch *w, topic_kind kind);
/* Schedules a snapshot or delta of each watched model that has changed. With `at_once`, a large model does
 * not wait out its longer interval. */
void publisher_note_changes(publisher *p, bool at_once);
/* Returns the bits of what was due. */
unsigned watch_take_due(publisher *p, watch *w);
void watch_stop_waiting(publisher *p, watch *w);
void watch_remove(publisher *p, watch *w);

/* subscriptions.c */
void topic_write(topic_kind kind, span model, buffer *out);
uint64_t publisher_heartbeat_ms(const publisher *p);
void subscriptions_read(publisher *p);
/* For a prefix that has a new subscriber, and for one that has lost its last. The first gives NULL without
 * memory. */
prefix_holders *subscriptions_add(publisher *p, span prefix);
void subscriptions_remove(publisher *p, span prefix);
/* Gives a new model the subscriptions that match it. */
void subscriptions_adopt(publisher *p, span model);

/* patterns.c. The first takes the place of subscriptions_read() while the publisher filters. */
void patterns_read_subscriptions(publisher *p);
bool patterns_allow_publishing(const publisher *p, span model);

/* outbox.c. The first takes the body over. */
void outbox_post(publisher *p, topic_kind kind, span model, buffer *body);
/* False while it waits for a subscriber. */
bool outbox_send_first(publisher *p);
void outbox_drop_first(publisher *p);
