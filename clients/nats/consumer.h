/* A follower's JetStream consumer, which pulls messages and relays them. */
#pragma once

#include "clients/nats/bridge.h"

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
