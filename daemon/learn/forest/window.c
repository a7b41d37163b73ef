#include "daemon/learn/forest/window.h"

static void set_width(window *w, size_t width) {
    w->width = width;
    w->capacity = w->bytes / (window_row_bytes(w) + 2 * sizeof(uint32_t));
}

void window_start(window *w, void *memory, size_t bytes) {
    *w = (window){memory, bytes};
    set_width(w, INPUT_LANES);
    w->newest = w->capacity - 1;
}

static void reverse_rows(window *w, size_t start, size_t end) {
    char held[sizeof(kept_row) + MOST_INPUTS * sizeof(float)];
    for (; start + 1 < end; start++, end--) {
        memcpy(held, window_at(w, start), window_row_bytes(w));
        memcpy(window_at(w, start), window_at(w, end - 1), window_row_bytes(w));
        memcpy(window_at(w, end - 1), held, window_row_bytes(w));
    }
}

/* Puts the newest `count` rows at the start, oldest first. Three reversals turn a ring in place. */
static void straighten(window *w, size_t count) {
    size_t oldest = window_slot(w, count - 1);
    if (oldest <= w->newest) {
        memmove(w->memory, window_at(w, oldest), count * window_row_bytes(w));
        return;
    }
    reverse_rows(w, 0, oldest);
    reverse_rows(w, oldest, w->capacity);
    reverse_rows(w, 0, w->capacity);
}

void window_widen(window *w, size_t inputs) {
    if (inputs <= w->width)
        return;
    window wider = *w;
    set_width(&wider, (inputs + INPUT_LANES - 1) / INPUT_LANES * INPUT_LANES);
    wider.count = size_min(w->count, wider.capacity);
    wider.newest = (wider.count + wider.capacity - 1) % wider.capacity;
    if (wider.count > 0)
        straighten(w, wider.count);
    for (size_t slot = wider.count; slot-- > 0;) {
        kept_row *moved = memmove(window_at(&wider, slot), window_at(w, slot), window_row_bytes(w));
        memset(moved->values + w->width, 0, (wider.width - w->width) * sizeof(float));
    }
    *w = wider;
}

kept_row *window_add(window *w) {
    w->newest = w->newest + 1 < w->capacity ? w->newest + 1 : 0;
    w->count = size_min(w->count + 1, w->capacity);
    return window_at(w, w->newest);
}
