/* The most recent rows, as many as fit in a block of memory. They lie in a ring, each with a value for every
 * input, so the ring holds fewer once there are more inputs. A row's age is 0 while it is the newest. */
#pragma once

#include "proto/scoring/trees/trees.h"

enum { INPUT_LANES = 8 };

typedef struct {
    uint32_t earlier[TREES]; /* for each tree, the number of the row before it in its leaf, or else its own */
    uint32_t number;         /* among the examples, modulo 2^32 */
    float target;
    float linear; /* for a number, the linear part's score at the time */
    float weight;
    float loss; /* of the trees' vote, before they had the row */
    float values[];
} kept_row;

typedef struct {
    char *memory;
    size_t bytes;
    size_t width;    /* values of a row: a multiple of INPUT_LANES */
    size_t capacity; /* in rows */
    size_t count;
    size_t newest; /* slot */
} window;

void window_start(window *w, void *memory, size_t bytes);
/* Makes room in each row for so many inputs. */
void window_widen(window *w, size_t inputs);
/* Returns the new row, whose contents are left over. */
kept_row *window_add(window *w);

static inline size_t window_row_bytes(const window *w) {
    return sizeof(kept_row) + w->width * sizeof(float);
}

static inline size_t window_slot(const window *w, size_t age) {
    return age <= w->newest ? w->newest - age : w->newest + w->capacity - age;
}

static inline kept_row *window_at(const window *w, size_t slot) {
    return (kept_row *)(void *)(w->memory + slot * window_row_bytes(w));
}

static inline kept_row *window_row(const window *w, size_t age) {
    return window_at(w, window_slot(w, age));
}

/* Room for twice `capacity` slots, in which a new tree sorts its rows. */
static inline uint32_t *window_scratch(const window *w) {
    return (uint32_t *)window_at(w, w->capacity);
}
