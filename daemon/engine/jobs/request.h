/* A request as a caller hands it to the engine. */
#pragma once

#include "daemon/engine/jobs/reply.h"
#include "daemon/engine/jobs/rights.h"

#include <stdatomic.h>

#define DEFAULT_MODEL "default"

/* The caller owns it, and keeps it in place until it has been answered. */
typedef struct request {
    span message;
    grant grant;
    bool pushed; /* nobody will see a reply */
    span
        sender; /* requests from one sender take effect, and are answered, in the order of their submitting */

    /* Optional: says that the message is no longer needed, which may be long before the answer. */
    void (*release_message)(struct request *);
    /* Called once. It may take the reply's bytes over. The reply is NULL for a pushed message, and for a
     * request that the engine gave up when it stopped. */
    void (*answer)(struct request *, reply *);
    /* The caller may set it once the sender has gone. A request that changes nothing then stops. */
    atomic_bool is_abandoned;
} request;
