/* What the library's files share: the client's state, and requests in the making. */
#pragma once

#include "clients/c/link.h"
#include "clients/c/value.h"
#include "proto/tasks/form.h"

#include <pthread.h>
#include <stdatomic.h>

/* A request that is not yet answered. */
typedef struct {
    zmq_msg_t message;
    uint64_t id;
    size_t examples; /* that it has the daemon learn */
    bool repeatable;
} pending_request;

struct percept_client {
    destination to;
    int timeout_ms;
    link_state rpc;
    link_state ingest;

    pending_request pending[MAX_IN_FLIGHT]; /* a ring, oldest first, which is the order of the replies */
    size_t first;
    size_t count;
    size_t bytes;
    uint64_t last_id;
    buffer_pool pool;

    char producer[40]; /* empty until it is needed, and after a failure */
    int64_t named_s;
    dict last_seqs; /* by model */
    percept_progress progress;
    percept_client *reader; /* with several addresses, reads go through this one, which moves among them */
};

percept_client *client_create(const destination *to, int timeout_ms);
bool subscription_add(percept_subscription *s, const char *topic);
/* Which of the addresses it listens to. */
size_t subscription_place(const percept_subscription *s);
bool subscription_move(percept_subscription *s, size_t place, percept_error *error);

/* A request being written. It starts with its operation, its model and a new id. */
typedef struct {
    buffer body;
    fields fields;
    uint64_t id;
} request;

void request_open(request *r, percept_client *c, const char *op, const char *model);
static inline void request_fini(request *r) {
    buffer_fini(&r->body);
}

/* Declares and opens one, which lasts to the end of the scope. */
#define REQUEST(name, ...)                                                                                   \
    SCOPED(request_fini) request name;                                                                       \
    request_open(&name, __VA_ARGS__)

/* These take the request's bytes. The first only waits for room in the ring; the second waits for the reply.
 */
bool request_send(percept_client *c, request *r, size_t examples, bool repeatable, percept_error *error);
percept_value *request_call(percept_client *c, request *r, bool repeatable, percept_error *error);
/* The same for a request that any of the daemons can answer. */
percept_value *request_read(percept_client *c, request *r, percept_error *error);
/* Has the next read start at that one of several addresses. */
bool client_read_from(percept_client *c, size_t place, percept_error *error);
void pipeline_abandon(percept_client *c);

struct percept_replica {
    pthread_rwlock_t lock;
    mirror *mirror; /* only the follower changes it, and under the lock */
    _Atomic int64_t confirmed_ms;

    /* The follower's own. */
    pthread_t follower;
    bool started;
    atomic_bool stopping;
    percept_client *client;
    percept_subscription *subscription;
    char *model;
    bool behind;
    int64_t next_fetch_ms;
};
