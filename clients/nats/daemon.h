/* The follower's requests to its daemon. */
#pragma once

#include "clients/nats/bridge.h"

bool daemon_ask_position(follower *w);
/* With a NULL `model` it only moves the position. */
void daemon_queue(follower *w, position at, const char *model, span body);
bool daemon_send_queue(follower *w);
