/* Joins a model's keys to the engine: to the clock, the budget, the store and the model's shadows. */
#pragma once

#include "daemon/engine/catalog/call.h"

/* Fills `work` for the call's model. Call keys_end() afterwards, whatever has come of the work. */
bool keys_begin(call *c, feedback_call *work);
/* Has the shadows learn what the model has, and notes what has changed. */
void keys_end(call *c, const feedback_call *work);
/* Handles the keys that are due, in steps that are each a whole change. False only if the pace declines. */
bool keys_catch_up(call *c, size_t most_steps);
