/* The checks that every message passes on its way to its handler, and what becomes of one that is refused. */
#pragma once

#include "daemon/engine/catalog/call.h"

/* Decodes the job's message, carries it out and fills the reply, whatever the message holds. */
bool dispatch(call *c);
/* The same on the loop, for an operation that has `begin`. */
bool dispatch_beginning(call *c, const loop_parts *parts);
