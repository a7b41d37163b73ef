/* A queue of items of one type, in one array. A zeroed one is empty. */
#pragma once

#include "proto/base/buffer.h"

typedef struct {
    buffer items;
    size_t start; /* in bytes */
} fifo;

#define FIFO_COUNT(q, type) (((q)->items.size - (q)->start) / sizeof(type))
#define FIFO_ITEMS(q, type) ((type *)(void *)((q)->items.data + (q)->start))
#define FIFO_POP(q, type) ((q)->start += sizeof(type))

static inline bool fifo_push(fifo *q, const void *item, size_t size) {
    bool ok = buffer_append(&q->items, item, size);
    q->items.failed = false;
    return ok;
}

static inline void fifo_fini(fifo *q) {
    buffer_fini(&q->items);
    q->start = 0;
}

/* Reuses the room of the items that have been popped. Until then, they can be put back. */
static inline void fifo_tidy(fifo *q) {
    if (q->start == q->items.size) {
        fifo_fini(q);
    } else if (q->start > q->items.size / 2) {
        buffer_drop_front(&q->items, q->start);
        q->start = 0;
    }
}
