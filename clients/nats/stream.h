/* Whether the stream is there, and still continues from the daemon's position. */
#pragma once

#include "clients/nats/bridge.h"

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
