/* Making, replacing and dropping the model of an entry. */
#pragma once

#include "daemon/engine/call.h"

/* Creates the model, or gives one that has learned nothing the settings in `given`. */
bool lifecycle_create(call *c, const object *given);

/* The models that the entry's shadows go back to in a rollback, in their order. With NULL one stays as it is.
 */
typedef struct {
    model *models[MAX_SHADOWS];
} restored_shadows;

/* Puts a model that was built in the job's temporary memory in place of any other, which first gets an undo
 * point. Takes the model over, even if it fails, and adds the fields of a rollback's reply. `restored` is
 * NULL for an import, and what is left in it is the caller's. */
bool lifecycle_replace(call *c, model *m, restored_shadows *restored);
bool lifecycle_drop(call *c);
/* For the shadows of a model that is no longer the one that they were compared with. */
void lifecycle_realign_shadows(call *c);
/* What max-memory leaves for a model in the place of the entry's. */
size_t lifecycle_room(const call *c);
