/* The rare steps of standardise.h: a value that the moments must look at, and a feature that a row lacks. */
#pragma once

#include "daemon/learn/auto/state.h"

/* Where the scores go that an example was served. They are usually a by-product of learning it. */
typedef struct {
    const training *example;
    double *scores;
    bool are_written; /* early, since a value was about to be tamed or a weight to shrink */
} served_scores;

/* Takes in a value, or with no occasion only makes it fit to learn. */
float auto_observe(predictor *p, uint32_t position, float value, const occasion *now, served_scores *served);
/* Writes the positions of the listed features that the example at hand lacks, and returns how many. */
size_t auto_find_absent_features(predictor *p, uint32_t *positions);
