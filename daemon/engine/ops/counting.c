/* What the engine counts and logs about the messages that it handles. All of this is for the loop. */
#include "daemon/engine/ops/operations.h"

#include "daemon/base/log.h"
#include "proto/base/clock.h"

#include <inttypes.h>

enum { REJECTION_LOG_MS = 5000 };

void counting_note_run(counting *all, const job *j, const char *model) {
    all->abandoned_pushes += j->abandoned && j->source == FROM_PUSH;
    if (j->refused)
        all->refusals[j->fault.code]++;
    if (j->rejected)
        counting_log_rejection(all, model, &j->fault);
    if (j->operation == NULL)
        return;
    operation_counters *own = &all->operations[j->operation - operations];
    own->name = j->operation->name;
    own->pushed += j->source != FROM_REQUEST;
}

void counting_note_reply(counting *all, const job *j) {
    if (j->operation != NULL)
        histogram_add(&all->operations[j->operation - operations].latency, clock_ns() - j->submitted_ns);
}

void counting_log_rejection(counting *all, const char *model, const fault *f) {
    uint64_t count = ++all->unlogged_rejections;
    int64_t now_ms = clock_ms();
    if (now_ms < all->next_rejection_log_ms)
        return;
    log_line(LOG_CAUTION, "refused %" PRIu64 " pushed message%s, the last%s%s: %s", count,
             count == 1 ? "" : "s", model ? " for " : "", model ? model : "", f->message);
    all->unlogged_rejections = 0;
    all->next_rejection_log_ms = now_ms + REJECTION_LOG_MS;
}
