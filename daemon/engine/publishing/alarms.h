/* A model's alarms, as they are written for clients. */
#pragma once

#include "daemon/engine/catalog/entry.h"

/* These two are for the thread that has the model. This one fills an empty buffer with a model_alarm for
 * each, which names any restore point that would cure it. */
void alarms_list(const entry *e, buffer *list);
/* Adds `alarms` to `stats`. */
void alarms_report(const entry *e, fields *out);

/* Brings a list of model_alarm up to date, and calls `tell` for each that has ended, and then for each that
 * has begun. */
typedef void alarm_callback(void *context, const model_alarm *a, bool is_active);
void alarms_tell(buffer *told, span now, alarm_callback *tell, void *context);
/* The same alarm, with a message that says that it has ended. */
model_alarm alarm_as_ended(const model_alarm *a);
/* Adds the fields of an `alarm` message, for the PUB socket and for server-sent events. */
void alarm_pack_event(const model_alarm *a, bool is_active, fields *map);
void alarms_pack(span list, buffer *out);
