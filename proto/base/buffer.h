/* Growable bytes, which also serve as growable arrays. A zeroed buffer is empty.
 *
 * A failed allocation sets `failed`, which stays set until the buffer is cleared, so a writer can append many
 * times and check once. */
#pragma once

#include "proto/base/span.h"

typedef struct {
    char *data;
    size_t size;
    size_t capacity;
    bool failed;
} buffer;

/* A local variable that is released when it goes out of scope, by whichever way. It must be initialised. */
#define SCOPED(fini) __attribute__((cleanup(fini), unused))
#define scoped_buffer SCOPED(buffer_fini) buffer

#define BUFFER_COUNT(b, type) ((b)->size / sizeof(type))
#define BUFFER_ITEMS(b, type) ((type *)(void *)(b)->data)
/* Points `item` at each in turn. The buffer must not grow meanwhile. */
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments declare a variable
#define BUFFER_EACH(type, item, b)                                                                           \
    for (type *item = BUFFER_ITEMS(b, type); item != BUFFER_END(b, type); item++)
// NOLINTEND(bugprone-macro-parentheses)
#define BUFFER_END(b, type) ((b)->size > 0 ? (type *)(void *)((b)->data + (b)->size) : BUFFER_ITEMS(b, type))

/* Makes room for `extra` more bytes without changing the size. */
bool buffer_reserve(buffer *b, size_t extra);
/* Adds zeros until the buffer has at least `size` bytes. */
bool buffer_grow_zeroed(buffer *b, size_t size);
void buffer_fini(buffer *b);
/* Calls a function such as that one on each of some buffers. */
#define BUFFERS_DO(act, ...) buffers_do(act, (buffer *const[]){__VA_ARGS__, NULL})
/* Empties the buffer, and gives its memory back if an unusual input made it large. */
void buffer_recycle(buffer *b);
/* Keeps only the items that `kept` lists, in that order. `room` has space for as many. */
void buffer_pick(buffer *b, size_t item_bytes, const uint32_t *kept, size_t count, void *room);
void buffer_printf(buffer *b, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* The contents with a terminator that the size does not count, or "" after a failure. */
const char *buffer_text(buffer *b);

static inline void buffers_do(void (*act)(buffer *), buffer *const *all) {
    for (; *all != NULL; all++)
        act(*all);
}

/* Adds `size` uninitialised bytes and returns them, or NULL. */
static inline void *buffer_extend(buffer *b, size_t size) {
    if ((b->data == NULL || size > b->capacity - b->size) && !buffer_reserve(b, size))
        return NULL;
    b->size += size;
    return b->data + b->size - size;
}

static inline bool buffer_append(buffer *b, const void *data, size_t size) {
    void *room = buffer_extend(b, size);
    if (room != NULL && size > 0)
        memcpy(room, data, size);
    return room != NULL;
}

/* What is appended between these two follows its size, for span_take_sized(). */
static inline size_t buffer_begin_sized(buffer *b) {
    buffer_extend(b, sizeof(uint32_t));
    return b->size;
}

static inline void buffer_end_sized(buffer *b, size_t start) {
    if (!b->failed)
        *(u32le *)(b->data + start - sizeof(uint32_t)) = (uint32_t)(b->size - start);
}

static inline void buffer_clear(buffer *b) {
    b->size = 0;
    b->failed = false;
}

/* Replaces the contents with `size` uninitialised bytes and returns them, or NULL. */
static inline void *buffer_renew(buffer *b, size_t size) {
    buffer_clear(b);
    return buffer_extend(b, size);
}

static inline span buffer_span(const buffer *b) {
    return (span){b->data ? b->data : "", b->size};
}

static inline void buffer_drop_front(buffer *b, size_t size) {
    b->size -= size;
    if (b->size > 0)
        memmove(b->data, b->data + size, b->size);
}

/* Moves the contents out, leaving `b` empty. */
static inline buffer buffer_take(buffer *b) {
    buffer taken = *b;
    *b = (buffer){0};
    return taken;
}
