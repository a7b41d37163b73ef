/* Snapshots: all the weights that a model predicts with, for a subscriber or a request. */
#pragma once

#include "daemon/engine/catalog/call.h"

/* A job that leaves the snapshot in its output. */
bool snapshots_render(call *c);
/* Writes the mark and the fields of a snapshot, or of a whole delta, in the job's temporary memory. */
bool snapshots_write(call *c, bool as_terms, fields *out);
