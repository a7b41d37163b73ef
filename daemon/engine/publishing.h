/* The errands that render a model for subscribers. Each leaves its message in the job's output. */
#pragma once

#include "daemon/engine/call.h"

/* If nothing has changed since the last delta, the output stays empty. */
bool publishing_render_delta(call *c);
bool publishing_render_snapshot(call *c);
/* Writes the mark and the fields of a snapshot, or of a whole delta, in the job's temporary memory. */
bool publishing_write_model(call *c, bool as_terms, fields *out);
