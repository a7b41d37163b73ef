/* A model's restore points, and which of the automatic ones to keep. */
#pragma once

#include "daemon/base/place.h"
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

/* These numbers are stored. */
enum {
    POINT_DURING_ALARM = 1,  /* the model had learned something that had raised one */
    POINT_AS_EXPORTED = 2,   /* it had been imported, and had not changed since */
    POINT_BEFORE_LOAD = 4,   /* a producer's first examples came next */
    POINT_FORMER_UNDO = 8,   /* it had one of the BEFORE_ tags, until a later point took that */
    POINT_ERROR_RISING = 16, /* the model's error may have begun to rise */
};

/* A value in a dict of tags, oldest first. A point is no copy: it only keeps these records from being
 * deleted. */
typedef struct {
    uint64_t first;
    uint64_t last;
    int64_t time_s;
    history_place place;
    uint64_t marks;
} point;

typedef struct {
    char text[48];
} point_tag;

/* One that no point has yet. */
point_tag points_automatic_tag(const dict *points, int64_t time_s);
/* The stem with a hyphen and the number, and the highest number that a point has after that stem, or 0. */
point_tag points_numbered_tag(const char *stem, uint64_t number);
uint64_t points_last_number(const dict *points, const char *stem);

bool point_is_automatic(const point *p);
bool point_is_former_undo(const point *p);
/* Whether a person chose its tag. */
bool point_is_named(const point *p);
size_t points_count(const dict *points, bool (*counts)(const point *));

/* An automatic point that is not worth keeping, or NULL. The newest two are kept, and `needed`, which may be
 * NULL. So is the first of each ten minutes, hour and day, for the last two of each that have one. */
point *points_find_spare(const dict *points, const point *needed);
/* The point that was saved together with another model's, or NULL. */
point *points_find_saved_with(const dict *points, const point *other);
void points_pack(const dict *points, buffer *out);
