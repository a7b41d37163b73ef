/* The buffers of sent requests, kept for the next ones. Faulting new memory in would cost more than filling
 * it. */
#pragma once

#include "proto/base/buffer.h"

#include <pthread.h>

enum { MOST_SPARES = 128 };

/* ZeroMQ may give a buffer back on a thread of its own. */
typedef struct {
    pthread_mutex_t lock;
    void *kept[MOST_SPARES];
    size_t count;
} spares;

buffer spares_take(spares *s);
/* Fits zmq_free_fn, with the spares as its hint. */
void spares_give(void *data, void *hint);
void spares_trim(spares *s, size_t kept);
