/* Undo points: the restore points that the daemon saves before it replaces a model, or cuts some of it away.
 *
 * The latest of each kind has a plain tag, such as "before-rollback". The one that it displaces is kept with
 * a number, as "before-rollback-1", unless another point or an export holds the same. */
#pragma once

#include "daemon/engine/catalog/call.h"

/* Saves the model and its shadows under one of the BEFORE_ tags. */
bool undo_save(call *c, const char *tag);
