/* Keeping a replica up to date. */
#include "clients/c/client.h"

#include <signal.h>
#include <stdlib.h>

enum { RETRY_MS = 200, SILENT_MS = 2500 };

/* The copy is built aside, so that scoring waits only for the swap. */
static bool adopt(percept_replica *r, const percept_value *whole, percept_error *error) {
    fault f;
    mirror *built = mirror_create(value_object(whole), &f);
    if (built == NULL)
        return error_from(error, &f);
    pthread_rwlock_wrlock(&r->lock);
    mirror *old = r->mirror;
    r->mirror = built;
    pthread_rwlock_unlock(&r->lock);
    mirror_destroy(old);
    return true;
}

/* Each daemon has epochs of its own, so the model and its deltas must come from the same one. */
static percept_value *ask_whole(percept_replica *r, percept_error *error) {
    size_t place = subscription_place(r->subscription);
    if (!client_read_from(r->client, place, error))
        return NULL;
    percept_value *whole =
        percept_request(r->client, "snapshot", r->model, "{\"terms\": true, \"trees\": true}", error);
    if (r->client->reader != NULL && r->client->reader->rpc.place != place)
        subscription_move(r->subscription, r->client->reader->rpc.place, NULL);
    return whole;
}

/* It then rests for as long as it took, so that a replica that cannot keep up does not occupy the daemon. */
static bool fetch(percept_replica *r, percept_error *error) {
    int64_t start_ms = clock_ms();
    scoped_value *whole = ask_whole(r, error);
    r->behind = whole == NULL || !adopt(r, whole, error);
    r->next_fetch_ms = clock_ms() + (r->behind ? RETRY_MS : clock_ms() - start_ms);
    if (!r->behind)
        r->confirmed_ms = start_ms;
    return !r->behind;
}

static bool apply(percept_replica *r, const percept_value *delta) {
    if (delta_is_whole(value_object(delta)))
        return adopt(r, delta, NULL);
    fault ignored;
    pthread_rwlock_wrlock(&r->lock);
    bool ok = mirror_apply(r->mirror, value_object(delta), &ignored);
    pthread_rwlock_unlock(&r->lock);
    return ok;
}

/* A gap, a restart and a rollback all look the same: a version that the copy cannot reach. A heartbeat names
 * one, and holds nothing to apply. */
static void take_message(percept_replica *r, const percept_value *message) {
    r->behind = !mirror_has(r->mirror, value_object(message)) && !apply(r, message);
    if (!r->behind)
        r->confirmed_ms = clock_ms();
}

static void *follow(void *replica) {
    percept_replica *r = replica;
    while (!r->stopping) {
        int64_t wait_ms = r->behind ? r->next_fetch_ms - clock_ms() : LINK_TICK_MS;
        scoped_value *message = percept_receive(
            r->subscription, (int)size_min(wait_ms > 0 ? (size_t)wait_ms : 0, LINK_TICK_MS), NULL);
        if (message != NULL)
            take_message(r, message);
        else if (wait_ms <= 0)
            fetch(r, NULL);
        /* Heartbeats have stopped, as when a host has gone without closing its connections. */
        r->behind |= r->client->to.count > 1 && percept_replica_age_ms(r) > SILENT_MS;
    }
    return NULL;
}

/* The deltas' topics are subscribed first, so that a heartbeat shows that all are in force. */
static bool subscribe(percept_replica *r, percept_error *error) {
    char topic[MAX_NAME_BYTES + 16];
    snprintf(topic, sizeof topic, "delta/%s/", r->model);
    r->subscription = percept_subscribe(r->client, topic, error);
    if (r->subscription == NULL)
        return false;
    snprintf(topic, sizeof topic, NONLINEAR_TOPIC "%s/", r->model);
    bool ok = subscription_add(r->subscription, topic);
    snprintf(topic, sizeof topic, "version/%s/", r->model);
    return (ok && subscription_add(r->subscription, topic)) || error_memory(error);
}

/* The application's signals are not for this thread. */
static bool start_follower(percept_replica *r, percept_error *error) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int status = pthread_create(&r->follower, NULL, follow, r);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    r->started = status == 0;
    return r->started || error_fail(error, "system", "cannot start a thread: %s", strerror(status));
}

percept_replica *percept_replica_create(percept_client *client, const char *model, percept_error *error) {
    percept_replica *r = malloc(sizeof *r);
    if (r == NULL)
        return no_object(error_memory(error));
    /* With the usual kind of lock, busy readers would keep updates out for ever. */
    *r = (percept_replica){.lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
                           .model = strdup(model ? model : "default"),
                           .client = client_create(&client->to, client->timeout_ms)};
    if (r->client != NULL)
        r->client->rpc.cancelled = &r->stopping;
    if (((r->model && r->client) || error_memory(error)) && subscribe(r, error) && fetch(r, error) &&
        start_follower(r, error))
        return r;
    percept_replica_destroy(r);
    return NULL;
}

void percept_replica_destroy(percept_replica *replica) {
    if (replica == NULL)
        return;
    replica->stopping = true;
    if (replica->started)
        pthread_join(replica->follower, NULL);
    percept_unsubscribe(replica->subscription);
    percept_disconnect(replica->client);
    mirror_destroy(replica->mirror);
    pthread_rwlock_destroy(&replica->lock);
    free(replica->model);
    free(replica);
}

int64_t percept_replica_age_ms(percept_replica *replica) {
    int64_t confirmed_ms = replica->confirmed_ms;
    return clock_ms() - confirmed_ms;
}
