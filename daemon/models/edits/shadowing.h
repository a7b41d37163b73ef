/* What a shadow has in common with the model that it shadows, and how the two change places. */
#pragma once

#include "daemon/models/model.h"

/* Refuses settings with which a model could not shadow the other. */
bool shadowing_check(const settings *shadow, const settings *shadowed, fault *f);
/* A new model with the shadow's learner and features, and the other's classes. */
model *shadowing_start_afresh(const model *shadow, const model *shadowed, fault *f);

/* Gives the shadow the other's notes and words for no value, and its roles. A role that differs from the one
 * that the other had `before` is the shadow's own, and stays. Sets `reads_otherwise` as model_annotate()
 * does. */
bool shadowing_follow_annotations(model *shadow, const model *shadowed, const role_table *before,
                                  bool *reads_otherwise, fault *f);
/* Starts the comparison anew. `shadowed` may be NULL. */
void shadowing_begin_trial(model *shadow, const model *shadowed);

/* Refuses a promotion that would lose something of the model. */
bool shadowing_check_promotion(const model *shadow, const model *shadowed, fault *f);
/* Swaps all that belongs to their names, so that each can take the other's place. */
void shadowing_swap(model *shadow, model *shadowed);
