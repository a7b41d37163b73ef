/* What the engine tells whoever publishes its models. */
#pragma once

#include "daemon/engine/jobs/summary.h"

typedef enum { RENDERED_SNAPSHOT, RENDERED_DELTA } rendering;

/* Callbacks for each model, in the order in which its jobs end. */
typedef struct observer {
    /* The model is new, gone, or at another version. `before` says how it stood. */
    void (*changed)(struct observer *, span model, const summary *before, const summary *now);
    /* An alarm of the model has begun or ended. */
    void (*alarmed)(struct observer *, span model);
    /* It may take the body over. That is empty if there was nothing to render, and has failed if it could not
     * be. A delta may also come unasked. */
    void (*rendered)(struct observer *, span model, rendering kind, buffer *body, uint64_t took_ms);
    struct observer *next; /* optional: another observer, whose `rendered` is never called */
} observer;
