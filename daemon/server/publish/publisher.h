/* The PUB socket: who wants what, and when to send it. With no subscriber it does nothing at all. */
#pragma once

#include "daemon/engine/jobs.h"

typedef struct publication {
    buffer topic;
    buffer body;
    STAILQ_ENTRY(publication) link;
} publication;

typedef struct {
    void *socket;
    dict prefixes;
    entry_list due;
    entry_list waiting; /* for the time of their next delta */
    STAILQ_HEAD(, publication) outbox;
    uint64_t blocked_since_ms;
    uv_timer_t snapshot_timer;
    uv_timer_t delta_timer;
    uv_timer_t heartbeat_timer;
    uv_timer_t join_timer;
    uv_timer_t retry_timer;
} publisher;

void publisher_init(server *s);
void publisher_fini(server *s);
/* Call these when an entry is added, and before it is removed. */
void publisher_adopt(server *s, entry *e);
void publisher_release(server *s, entry *e);
/* Reads subscriptions and sends for a short while. Says whether there is more to do at once. */
bool publisher_turn(server *s);
/* Makes a snapshot due for each watched model that has changed since its last. */
void publisher_note_changes(server *s);
bool publisher_is_settled(const server *s);

/* Adds the fields that say which state of which model a message is about. */
void pack_model_mark(fields *map, span model, uint64_t epoch, uint64_t version);

/* Call these after a model changes, before it is destroyed, and once another is in its place. */
void deltas_note(server *s, entry *e);
void deltas_stop(server *s, entry *e);
void deltas_restart(server *s, entry *e);

/* For publisher.c, subscriptions.c and deltas.c. */
void deltas_follow(server *s, entry *e);
/* False if nothing has changed. */
bool deltas_render(server *s, entry *e, buffer *body);
void publisher_make_due(server *s, entry *e, topic_kind kind);
void subscriptions_read(server *s);
void topic_write(topic_kind kind, span model, buffer *out);
