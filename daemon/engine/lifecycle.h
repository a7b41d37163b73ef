/* Making, replacing and dropping the model of an entry. */
#pragma once

#include "daemon/engine/call.h"

/* Creates the model, or gives one that has learned nothing the settings in `given`. */
bool lifecycle_create(call *c, const object *given);
/* Puts a model that was built in the job's loan in place of any other, which is first saved under `undo_tag`.
 * Takes the model over, even if it fails, and adds the fields of a rollback's reply. */
bool lifecycle_replace(call *c, model *m, const char *undo_tag);
bool lifecycle_drop(call *c);
/* Gives the model, and its shadows, the live settings that are in `given`. */
bool lifecycle_configure(call *c, const object *given);
/* For the shadows of a model that is no longer the one that they were compared with. */
void lifecycle_realign_shadows(call *c);
/* What max-memory leaves for a model in the place of the entry's. */
size_t lifecycle_room(const call *c);
