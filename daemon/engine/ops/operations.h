/* The protocol's operations. */
#pragma once

#include "daemon/engine/scheduling/background.h"

extern const operation operations[];
extern const size_t operation_count;

/* NULL if there is none of that name. */
const operation *operation_find(span name);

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

typedef struct {
    const char *name; /* NULL until it is used */
    uint64_t pushed;
    histogram latency;
} operation_counters;

typedef struct {
    operation_counters operations[MOST_OPERATIONS];
    uint64_t refusals[FAULT_CODES];
    uint64_t abandoned_pushes;
    uint64_t unlogged_rejections;
    int64_t next_rejection_log_ms;
} counting;

/* Call these once a job has run, and when its reply leaves. `model` is NULL if it named none that exists. */
void counting_note_run(counting *all, const job *j, const char *model);
void counting_note_reply(counting *all, const job *j);
void counting_log_rejection(counting *all, const char *model, const fault *f);
