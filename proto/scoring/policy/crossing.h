/* The row by which a model that chooses scores one action in one context.
 *
 * It has the features of both, and the product of each of the context's with each of the action's. Without
 * those products, the context would move every action's score alike, and so never change a choice.
 *
 * Numbers are centred first. An age of about 50 times an action's id is otherwise nearly the id itself, and
 * the learner would take long to tell their effects apart. They are also kept within a radius of the centre,
 * since one wild value would be in many products. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/base/fault.h"
#include "proto/features/bands.h"

enum { MOST_CENTRES = 256, WORK_PER_CROSS = 16 };

/* What is subtracted from some features, whether or not a row has them. The indices rise. */
typedef struct {
    size_t count;
    uint32_t indices[MOST_CENTRES];
    float values[MOST_CENTRES];
    float radii[MOST_CENTRES];
} centres;

/* Crossed rows, end to end. Zero it, and reuse it. */
typedef struct {
    buffer indices;
    buffer values;
    buffer sides; /* the centred context and action at hand */
} crossed_rows;

/* A crossed row's indices do not rise, and one may come twice. */
typedef struct {
    size_t count;
    size_t general_count; /* those after so many are the crosses with the action's id */
} crossed_size;

/* Appends one row. It refuses one that is over the limit, unless it has been accepted before. */
bool crossed_rows_add(crossed_rows *out, const pairing *p, const centres *c, unsigned bits, bool is_accepted,
                      crossed_size *size, fault *f);
/* Appends a feature that is no part of any row. */
void crossed_rows_add_index(crossed_rows *out, uint32_t index);
void crossed_rows_recycle(crossed_rows *rows);
void crossed_rows_fini(crossed_rows *rows);

static inline row crossed_row_at(const crossed_rows *rows, size_t start, size_t count) {
    return (row){BUFFER_ITEMS(&rows->indices, u32le) + start, BUFFER_ITEMS(&rows->values, f32le) + start,
                 count};
}

static inline size_t crossed_rows_features(const crossed_rows *rows) {
    return BUFFER_COUNT(&rows->indices, uint32_t);
}
