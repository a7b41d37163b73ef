/* What the engine counts and logs about the messages that it handles. All of this is for the loop. */
#pragma once

#include "daemon/engine/jobs/job.h"
#include "daemon/engine/scheduling/histogram.h"

typedef struct {
    const char *name;
    bool was_used;
    uint64_t pushed;
    histogram latency;
} operation_counters;

typedef struct {
    operation_counters *operations;
    uint64_t refusals[FAULT_CODES];
    uint64_t abandoned_pushes;
    uint64_t unlogged_rejections;
    int64_t next_rejection_log_ms;
} counting;

bool counting_init(counting *all, fault *f);
void counting_fini(counting *all);
/* Call these once a job has run, and when its reply leaves. `model` is NULL if it named none that exists. */
void counting_note_run(counting *all, const job *j, const char *model);
void counting_note_reply(counting *all, const job *j);
void counting_log_rejection(counting *all, const char *model, const fault *f);
