/* The PUB socket: who wants what, and when to send it. With no subscriber it does nothing at all. */
#pragma once

#include "daemon/server/publish/state.h"

/* Give its observer to engine_create(), set `engine` and `gate`, and give it a socket. */
void publisher_init(publisher *p, uv_loop_t *loop, uint64_t publish_interval_ms, uint64_t delta_interval_ms);
void publisher_fini(publisher *p);
/* Forgets the subscriptions of any earlier socket. */
void publisher_take_socket(publisher *p, void *socket);
/* Reads subscriptions and sends for a short while. Says whether there is more to do at once. */
bool publisher_turn(publisher *p);
bool publisher_is_settled(const publisher *p);
