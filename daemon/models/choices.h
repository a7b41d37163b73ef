/* Making a choice, and remembering it for its reward. feedback.h takes it from there. */
#pragma once

#include "daemon/models/model.h"

/* Draws an action for the batch's one offer, which has a key, and adds the choice to a reply. */
bool model_choose(const model *m, batch *b, workspace *w, fields *reply, fault *f);
/* The same, and the choice then waits under its key. A key that the model knows gets the choice that it got
 * at first. The keys may then take more than key_bytes, until feedback_expire() has run. */
bool model_choose_and_remember(model *m, batch *b, int64_t now_ms, workspace *w, fields *reply, fault *f);
/* For a model that has taken over the waiting choices of one that had so many examples, as after a rollback.
 */
void model_adopt_choices(model *m, uint64_t earlier_examples);
