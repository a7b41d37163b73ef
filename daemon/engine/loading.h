/* Fills the engine from its state folder, and with the models that are declared. */
#pragma once

#include "daemon/engine/state.h"

/* `lost_bytes` is the size of a commit that has just found no room, or 0. */
bool loading_load(engine *e, size_t lost_bytes, fault *f);
/* See engine_declare(). */
bool loading_declare(engine *e, span model, const object *settings, fault *f);
/* Loads the models again, after the journal has lost a commit. */
bool loading_reload(engine *e, fault *f);
