/* Deltas: the changes to a model's weights, as its subscribers get them. */
#pragma once

#include "daemon/engine/catalog/call.h"

/* A job that leaves the next delta in its output, which stays empty if nothing has changed. Without the
 * memory for it, the output fails, and subscribers see a gap. */
bool deltas_render(call *c);
