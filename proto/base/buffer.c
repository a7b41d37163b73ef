#include "proto/base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { FIRST_CAPACITY = 128, KEPT_CAPACITY = 4 << 20 };

bool buffer_reserve(buffer *b, size_t extra) {
    if (b->data != NULL && extra <= b->capacity - b->size)
        return true;
    size_t capacity = size_max(size_max(b->size + extra, 2 * b->capacity), FIRST_CAPACITY);
    char *data = extra < SIZE_MAX / 4 ? realloc(b->data, capacity) : NULL;
    if (data == NULL) {
        b->failed = true;
        return false;
    }
    b->data = data;
    b->capacity = capacity;
    return true;
}

bool buffer_grow_zeroed(buffer *b, size_t size) {
    if (size <= b->size)
        return true;
    size_t extra = size - b->size;
    void *added = buffer_extend(b, extra);
    return added != NULL && memset(added, 0, extra) != NULL;
}

void buffer_fini(buffer *b) {
    free(b->data);
    *b = (buffer){0};
}

void buffer_recycle(buffer *b) {
    if (b->capacity > KEPT_CAPACITY)
        buffer_fini(b);
    buffer_clear(b);
}

void buffer_printf(buffer *b, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (!buffer_reserve(b, size + 1))
        return;
    va_start(arguments, format);
    vsnprintf(b->data + b->size, size + 1, format, arguments);
    va_end(arguments);
    b->size += size;
}

const char *buffer_text(buffer *b) {
    if (b->failed || !buffer_reserve(b, 1))
        return "";
    b->data[b->size] = '\0';
    return b->data;
}

void buffer_pick(buffer *b, size_t item_bytes, const uint32_t *kept, size_t count, void *room) {
    if (b->size == 0)
        return;
    for (size_t i = 0; i < count; i++)
        memcpy((char *)room + i * item_bytes, b->data + kept[i] * item_bytes, item_bytes);
    b->size = count * item_bytes;
    memcpy(b->data, room, b->size);
}
