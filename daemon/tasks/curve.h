/* A model's learning curve: its recent figures at even distances. When it is full, every other point goes. */
#pragma once

#include "proto/wire/pack.h"

enum { FIRST_CURVE_STEP = 10, CURVE_FIGURES = 4 };

typedef struct {
    double examples;
    double figures[CURVE_FIGURES]; /* the task names them */
} curve_point;

/* A zeroed one is ready. Without memory it merely keeps less. */
typedef struct {
    buffer points;
    unsigned thinnings; /* each of which has doubled the step */
    uint64_t since_point;
} curve;

void curve_add(curve *c, curve_point now);
/* Writes the first `count` figures of each point. It ends at `now`, even if that lies between two points. */
void curve_pack(const curve *c, curve_point now, const char *const *names, size_t count, buffer *out);

/* Counts an example, and says whether a point is due. */
static inline bool curve_count(curve *c) {
    return ++c->since_point == (uint64_t)FIRST_CURVE_STEP << c->thinnings;
}
