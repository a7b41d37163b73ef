/* Turns rewards of any scale into the learner's targets, which are from 0 to 1.
 *
 * A target is a reward's place in the range of those so far. A reward outside the range widens it, but to
 * twice its width at most. So a wild one is learned as a large one, and rewards that have really moved are
 * soon inside. If all the rewards of a long period then fill under a quarter of the range, it shrinks to fit
 * them. */
#pragma once

#include <stdbool.h>

typedef struct {
    double least;
    double most;
} reward_range;

/* A zeroed one is ready. It is stored as a list of these numbers. */
typedef struct {
    reward_range range;
    double count;
    reward_range of_period;
    double period_start;

    /* Of the recent targets. */
    double learned;
    double mean;
    double variance;
} reward_scale;

/* False while all rewards have been alike, since they then say nothing of which action is better. */
bool reward_scale_note(reward_scale *s, double reward, double *target);
/* The targets' standard deviation. */
double reward_scale_spread(const reward_scale *s);
/* For one that was read from outside. */
bool reward_scale_is_sound(const reward_scale *s);
