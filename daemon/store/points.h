/* A model's restore points, and which of the automatic ones to keep. */
#pragma once

#include "proto/base/dict.h"
#include "proto/wire/pack.h"

#define AUTOMATIC_PREFIX "auto-"
/* The tags under which a model is saved before another takes its place. */
#define BEFORE_ROLLBACK "before-rollback"
#define BEFORE_IMPORT "before-import"
#define BEFORE_PROMOTE "before-promote"
/* And those under which it is saved before a change that loses some of it. */
#define BEFORE_CLASSES "before-classes"
#define BEFORE_CONFIGURE "before-configure"

enum { POINT_PERIOD_S = 600 };

/* A value in a dict of tags, oldest first. A point is no copy: it only keeps these records from being
 * deleted. */
typedef struct {
    uint64_t first;
    uint64_t last;
    int64_t time_s;
    uint64_t examples;
} point;

typedef struct {
    char text[32];
} automatic_tag;

automatic_tag points_automatic_tag(int64_t time_s);
bool point_is_automatic(const point *p);
/* An automatic point that is not worth keeping, or NULL. Of each ten minutes, hour and day the first point is
 * kept, for the last two of each that have one. */
point *points_find_spare(const dict *points);
/* The latest point from when the model had learned no more than so many examples, or NULL. Those that hold a
 * model which has since been replaced are passed over. */
const point *points_find_before(const dict *points, uint64_t examples);
/* The point that was saved together with another model's, or NULL. */
point *points_find_twin(const dict *points, const point *other);
size_t points_count_manual(const dict *points);
void points_pack(const dict *points, buffer *out);
