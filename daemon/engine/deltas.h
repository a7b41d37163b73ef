/* Following a model's changes for its subscribers, on the thread that has the model. */
#pragma once

#include "daemon/engine/entry.h"

/* Starts or stops following, as the entry's delta_mode says. Call it before anything changes the model. */
void deltas_follow(entry *e);
/* Call these before a model goes, and once another is in its place. */
void deltas_stop(entry *e);
void deltas_restart(entry *e);

bool deltas_are_due(const entry *e);
/* Roughly the work of the next one. */
size_t deltas_work(const entry *e);
/* Writes the delta that is due. Without the memory for it, `body` fails, and subscribers see a gap. */
void deltas_render(entry *e, pace *p, buffer *body);
