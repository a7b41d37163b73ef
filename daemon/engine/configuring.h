/* The live settings of an entry's model, and of its shadows. */
#pragma once

#include "daemon/engine/call.h"

/* Gives them those that are in `given`. Adds `undo` to the reply if the model forgets features. */
bool configuring_apply(call *c, const object *given);
/* Gives a model that is about to replace the entry's those that stay with the name. */
bool configuring_hand_over(call *c, model *successor, bool is_shadows_own);
