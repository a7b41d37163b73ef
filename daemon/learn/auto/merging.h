/* Merging and removing classes, and setting the members from weights that serve. */
#pragma once

#include "daemon/learn/auto/state.h"

/* Starts the contest, and for many classes the mix, afresh. What then serves is what auto_set_weight() gave.
 */
void auto_start_contest(predictor *p);
/* Gives all members a served weight, of a feature or of BIAS_POSITION, and the energy that goes with it. */
void auto_set_weight(predictor *p, size_t position, size_t output, double weight, double energy);

/* This is the predictor's method. */
bool auto_move_classes(predictor *p, const class_moves *moves, pace *pace, fault *f);
