/* Which restore point an alarm names: one from before the model began to learn what is wrong. All of this is
 * for the thread that has the entry. */
#pragma once

#include "daemon/engine/entry.h"

typedef struct {
    bool is_found;
    bool is_only_in_error; /* no field's alarm helps to date it */
    uint64_t since;        /* about how many examples had been learned by then */
} trouble;

/* Whether a rollback could cure it. None cures what only predictions have shown. */
bool blame_is_of_learning(const entry *e, const model_alarm *a);
/* The earliest of those that have an alarm now, since a point from after it is unsound whatever else broke.
 */
trouble blame_find_trouble(const entry *e);
/* NULL if there is no such point. */
const point *blame_find_sound_point(const entry *e, trouble t);
/* The latest point that the model descends from, and which was saved while all was well. Or NULL. */
const point *blame_find_latest_ancestor(const entry *e);
