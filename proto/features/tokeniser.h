/* Splits folded text into words. A word is a run of letters, marks and digits, or one pictograph. In a script
 * that is written without spaces, each character is a word, and so is each pair of neighbours. */
#pragma once

#include "proto/base/span.h"

typedef struct {
    span text;
    span pair; /* this character with the one before it, in a script without spaces; else empty */
} word;

typedef struct {
    span rest;
    span unspaced; /* the last word, if it was of a script without spaces */
} tokeniser;

bool tokeniser_next(tokeniser *t, word *w);
