#include "clients/nats/follower.h"

#include "clients/nats/consumer.h"
#include "clients/nats/daemon.h"
#include "clients/nats/stream.h"

#include <inttypes.h>
#include <stdio.h>

static bool begin(follower *w, consumer *c) {
    if (!daemon_ask_position(w) || !stream_check(w, &(position){0}) || !stream_check_history(w) ||
        !consumer_open(w, c))
        return false;
    w->pending = c->info->NumPending;
    return daemon_send_queue(w);
}

void follower_run(follower *w) {
    snprintf(w->subject, sizeof w->subject, SUBJECT_PREFIX "%s", w->model ? w->model : ">");
    w->daemon->rpc.cancelled = &w->bridge->stopping;
    for (fault logged = {0}; !w->halted && !w->bridge->stopping; nats_Sleep(NATS_RETRY_MS)) {
        consumer c = {0};
        if (begin(w, &c)) {
            fprintf(stderr, "percept-nats: following %s in %s after message %" PRIu64 "\n", w->subject,
                    w->bridge->stream, w->applied.seq);
            logged = (fault){0};
            while (!w->bridge->stopping && consumer_pull(w, &c)) {
            }
        }
        consumer_close(w, &c);
        if (!w->halted && !w->bridge->stopping && strcmp(logged.message, w->fault.message) != 0)
            fprintf(stderr, "percept-nats: warning: %s; trying again\n", w->fault.message);
        logged = w->fault;
    }
}

void follower_fini(follower *w) {
    natsSubscription_Destroy(w->subscription);
    natsInbox_Destroy(w->inbox);
    buffer_fini(&w->messages);
}
