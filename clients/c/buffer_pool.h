/* The buffers of sent requests, kept for the next ones. Faulting new memory in would cost more than filling
 * it. */
#pragma once

#include "proto/base/buffer.h"

#include <pthread.h>

enum { MOST_POOLED = 128 };

/* ZeroMQ may give a buffer back on a thread of its own. */
typedef struct {
    pthread_mutex_t lock;
    void *buffers[MOST_POOLED];
    size_t count;
} buffer_pool;

buffer buffer_pool_take(buffer_pool *pool);
/* Fits zmq_free_fn, with the pool as its hint. */
void buffer_pool_give(void *data, void *hint);
void buffer_pool_trim(buffer_pool *pool, size_t most);
