/* The PUB socket: who wants what, and when to send it. With no subscriber it does nothing at all. */
#pragma once

#include "daemon/engine/engine.h"
#include "daemon/server/zmq/gate.h"

#include <sys/queue.h>
#include <uv.h>

/* A forest's deltas have a topic of their own, so that no reader takes them for linear. Its subscriptions are
 * counted as those of TOPIC_DELTA. */
typedef enum {
    TOPIC_SNAPSHOT,
    TOPIC_DELTA,
    TOPIC_VERSION,
    TOPIC_ALARM,
    TOPIC_FOREST,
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
    bool delta_waits; /* for its time */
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
    bool filters;          /* each subscription goes by its key's pattern: see patterns.c */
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

/* Give its observer to engine_create(), set `engine` and `gate`, and give it a socket. */
void publisher_init(publisher *p, uv_loop_t *loop, uint64_t publish_interval_ms, uint64_t delta_interval_ms);
void publisher_fini(publisher *p);
/* Forgets the subscriptions of any earlier socket. */
void publisher_take_socket(publisher *p, void *socket);
/* Reads subscriptions and sends for a short while. Says whether there is more to do at once. */
bool publisher_turn(publisher *p);
/* Makes due what each watched model has changed since its last snapshot or delta. With `at_once`, that is
 * also so for a large model that would rest. */
void publisher_note_changes(publisher *p, bool at_once);
bool publisher_is_settled(const publisher *p);
uint64_t publisher_heartbeat_ms(const publisher *p);

/* For the files of this folder. */
void publisher_make_due(publisher *p, watch *w, topic_kind kind);
void publisher_unwatch(publisher *p, watch *w);
/* Takes the body over. */
void outbox_post(publisher *p, topic_kind kind, span model, buffer *body);
/* False while it waits for a subscriber. */
bool outbox_send_first(publisher *p);
void outbox_drop_first(publisher *p);
void subscriptions_read(publisher *p);
/* For a prefix that has a new subscriber, and for one that has lost its last. The first gives NULL without
 * memory. */
prefix_holders *subscriptions_add(publisher *p, span prefix);
void subscriptions_remove(publisher *p, span prefix);
/* In place of subscriptions_read(), while the publisher filters. */
void patterns_read_subscriptions(publisher *p);
bool patterns_allow_publishing(const publisher *p, span model);
/* Gives a new model the subscriptions that match it. */
void subscriptions_adopt(publisher *p, span model);
void topic_write(topic_kind kind, span model, buffer *out);
