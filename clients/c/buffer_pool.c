#include "clients/c/buffer_pool.h"

#include <malloc.h>
#include <stdlib.h>

enum { LEAST_BYTES = 64 << 10, MOST_BYTES = 2 << 20 };

buffer buffer_pool_take(buffer_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    void *data = pool->count > 0 ? pool->buffers[--pool->count] : NULL;
    pthread_mutex_unlock(&pool->lock);
    return (buffer){.data = data, .capacity = malloc_usable_size(data)};
}

void buffer_pool_give(void *data, void *hint) {
    buffer_pool *pool = hint;
    size_t size = malloc_usable_size(data);
    if (pool != NULL && size >= LEAST_BYTES && size <= MOST_BYTES) {
        pthread_mutex_lock(&pool->lock);
        if (pool->count < MOST_POOLED) {
            pool->buffers[pool->count++] = data;
            data = NULL;
        }
        pthread_mutex_unlock(&pool->lock);
    }
    free(data);
}

void buffer_pool_trim(buffer_pool *pool, size_t most) {
    pthread_mutex_lock(&pool->lock);
    while (pool->count > most)
        free(pool->buffers[--pool->count]);
    pthread_mutex_unlock(&pool->lock);
}
