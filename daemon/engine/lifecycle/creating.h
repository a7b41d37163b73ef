/* Creating the model of an entry. */
#pragma once

#include "daemon/engine/catalog/call.h"

/* Creates the model, or gives one that has learned nothing the settings in `given`. */
bool create_model(call *c, const object *given);
