/* Carries the stream's messages for one model, or for all, to the daemon in their order.
 *
 * It keeps nothing itself. After any trouble it asks the daemon for the position, checks that the stream
 * still continues from there, and reads on through a new consumer. */
#pragma once

#include "clients/nats/bridge.h"

/* Returns when the bridge stops, or the follower halts. */
void follower_run(follower *w);
/* Once the connection is closed. */
void follower_fini(follower *w);
