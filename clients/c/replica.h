#pragma once

#include "clients/c/client.h"
#include "proto/tasks/mirror.h"

#include <pthread.h>
#include <stdatomic.h>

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
