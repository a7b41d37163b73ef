/* What subscribers get of a model: deltas, with the changes to its weights, and snapshots, with all of them.
 */
#pragma once

#include "daemon/engine/catalog/call.h"

/* A job that leaves the next delta in its output, which stays empty if nothing has changed. Without the
 * memory for it, the output fails, and subscribers see a gap. */
bool deltas_render(call *c);

/* A job that leaves the snapshot in its output. */
bool snapshots_render(call *c);
/* Writes the mark and the fields of a snapshot, or of a whole delta, in the job's temporary memory. */
bool snapshots_write(call *c, bool as_terms, fields *out);
