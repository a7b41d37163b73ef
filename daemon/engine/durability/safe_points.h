/* Finds the restore point that an alarm should name: one from before the model began to learn bad data. All
 * of this is for the thread that has the entry. */
#pragma once

#include "daemon/engine/catalog/entry.h"

/* Whether a rollback could clear the alarm. It cannot clear one that only predictions have raised. */
bool alarm_is_from_learning(const entry *e, const model_alarm *a);
bool has_alarm_from_learning(const entry *e);
/* A point from before the earliest such alarm in a list of model_alarm, or NULL. */
const point *safe_point_before(const entry *e, const buffer *alarms);
/* The latest point that the model descends from, and which was saved while it had no such alarm. Or NULL. */
const point *safe_point_latest(const entry *e);
