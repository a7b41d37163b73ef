/* A row as a model keeps and stores it: its u32 indices, and then its f32 values. */
#pragma once

#include "proto/features/row.h"
#include "proto/wire/limits.h"

#include <math.h>

static inline size_t row_copy_bytes(size_t count) {
    return count * (sizeof(uint32_t) + sizeof(float));
}

static inline row row_in_copy(const void *copy, size_t count) {
    const u32le *indices = copy;
    return (row){indices, (const f32le *)(indices + count), count};
}

/* Returns the row that now lies in `room`. */
static inline row row_copy(const row *x, void *room) {
    u32le *indices = room;
    f32le *values = (f32le *)(indices + x->count);
    for (size_t i = 0; i < x->count; i++) {
        indices[i] = row_index(x, i);
        values[i] = (float)row_value(x, i);
    }
    return row_in_copy(room, x->count);
}

/* Whether a copy that was read from outside is a row as row.h describes one. */
static inline bool row_is_sound(const row *x) {
    for (size_t i = 0; i < x->count; i++) {
        bool rises = i == 0 || x->indices[i] > x->indices[i - 1];
        if (!rises || x->indices[i] >= INDEX_LIMIT || x->values[i] == 0 || !isfinite(x->values[i]))
            return false;
    }
    return true;
}
