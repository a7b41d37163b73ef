/* Changing the settings of an entry's model, and of its shadows. */
#pragma once

#include "daemon/engine/catalog/call.h"

/* Applies the live settings that are in `given`. The reply gains `undo` if features are forgotten. */
bool configuring_apply_live(call *c, const object *given);
/* The same for all that `configure` takes. */
bool configuring_apply(call *c, const object *given);

/* Which of the replaced model's settings its successor could not take on. */
typedef struct {
    bool decisions;
    bool names;
} lost_settings;

/* Gives a model that is about to replace the entry's the settings that outlast a replacement. */
bool configuring_hand_over(call *c, model *successor, bool is_shadows_own, arrival how, lost_settings *lost);
/* The same for a promotion, in which the entry's model and its shadow each take the other's name. */
bool configuring_swap(call *c, model *shadow);
