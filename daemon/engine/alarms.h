/* How the loop comes to know a model's alarms, and how they are written for clients.
 *
 * Any job may find that an alarm has begun or ended, even a plain prediction, and it then sets the entry's
 * flag. The loop sends an errand for the list, and keeps it for the log, subscribers and the metrics. */
#pragma once

#include "daemon/engine/scheduler.h"

/* All of it is the loop's. */
typedef struct {
    scheduler *scheduler;
    void (*changed)(void *context, const entry *e);
    void *context;
} alarms;

/* Call this after each job that has to do with the entry. */
void alarms_note(alarms *all, entry *e);

/* Adds `alarms` to `stats`, on the thread that has the model. */
void alarms_report(const entry *e, fields *out);

/* Brings a list of model_alarm up to date, and calls `tell` for each that has ended, and then for each that
 * has begun. */
typedef void alarm_teller(void *context, const model_alarm *a, bool is_active);
void alarms_tell(buffer *told, span now, alarm_teller *tell, void *context);
/* Adds the fields of an `alarm` message, for the PUB socket and for server-sent events. */
void alarm_pack_news(const model_alarm *a, bool is_active, fields *map);
void alarms_pack(span list, buffer *out);
