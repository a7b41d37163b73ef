/* Replacing the model of an entry, in a rollback or an import. */
#pragma once

#include "daemon/engine/catalog/call.h"

/* The models that the entry's shadows go back to in a rollback, in their order. With NULL one stays as it is.
 */
typedef struct {
    model *models[MAX_SHADOWS];
} restored_shadows;

/* Puts a model that was built in the job's temporary memory in place of any other, which first gets an undo
 * point. Takes the model over, even if it fails, and adds the fields of a rollback's reply. `restored` is
 * NULL for an import, and what is left in it is the caller's. */
bool replace_model(call *c, model *m, restored_shadows *restored);
