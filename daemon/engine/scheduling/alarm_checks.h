/* How the loop learns of a model's alarms.
 *
 * Any job may find that an alarm has begun or ended, even a plain prediction, and it then sets the entry's
 * flag. The loop then runs a job that lists them, and keeps the list for the log, subscribers and the
 * metrics. */
#pragma once

#include "daemon/engine/scheduling/scheduler.h"

/* All of it is the loop's. */
typedef struct {
    scheduler *scheduler;
    void (*changed)(void *context, const entry *e);
    void *context;
} alarm_checks;

/* Call this after each job that has to do with the entry. */
void alarm_checks_note(alarm_checks *all, entry *e);
