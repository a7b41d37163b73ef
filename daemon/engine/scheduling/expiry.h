/* Lets waiting keys and idle producers expire. The models that have keys are kept in a heap by their next
 * expiry, so the timer looks only at those that are due. All of this is for the loop. */
#pragma once

#include "daemon/engine/catalog/catalog.h"
#include "daemon/engine/scheduling/scheduler.h"

typedef struct {
    scheduler *scheduler;
    const catalog *catalog;
    buffer heap; /* of entry * */
    int64_t next_look_ms;
    int64_t last_wall_ms;
    int64_t next_producer_look_ms;
} expiry;

void expiry_init(expiry *all, scheduler *s, const catalog *models);
void expiry_fini(expiry *all);
/* Call this when an entry has a new summary. */
void expiry_note(expiry *all, entry *e);
/* Starts what is due, and returns when to be called again. */
int64_t expiry_turn(expiry *all, int64_t now_ms);
