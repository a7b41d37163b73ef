/* Which operation and which model a message is for, found without decoding it. */
#pragma once

#include "daemon/engine/jobs/operation.h"
#include "daemon/engine/jobs/request.h"

/* Where a message goes. */
typedef struct {
    const operation *operation; /* NULL if the message will be refused before it gets to one */
    span model;                 /* empty for the queue of no model */
    bool only_reads;
    span shadowed;   /* the model that a `create` would have it shadow, or empty */
    bool is_checked; /* a small message is checked on the way, so that it need not be walked twice */
} route;

/* It looks at few fields, so it is quick even for a message that will take long to decode. */
route route_message(span message, const grant *g, bool pushed);

/* The same for a stream's message. `model` is empty unless the message names one, and is not for learning. */
route route_streamed(span message);
