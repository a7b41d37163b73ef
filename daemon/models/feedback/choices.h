/* Making a choice, and remembering it for its reward. feedback.h takes it from there. */
#pragma once

#include "daemon/models/feedback/feedback.h"

/* Draws an action for the batch's one offer, which has a key, and adds the choice to a reply. */
bool model_choose(const model *m, batch *b, workspace *w, fields *reply, fault *f);
/* The same, and the choice then waits under its key. A key that the model knows gets the choice that it got
 * at first. */
bool feedback_choose(const feedback_call *c, batch *b, fields *reply, fault *f);
