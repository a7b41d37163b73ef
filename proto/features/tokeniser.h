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

/* For any text. */
bool tokeniser_next_slowly(tokeniser *t, word *w);

/* The top bit of each of eight bytes that is an ASCII digit or a small letter. Adding to a byte carries into
 * that bit once the byte has reached a bound. */
static inline uint64_t ascii_letters(uint64_t bytes) {
    const uint64_t ones = 0x0101010101010101U;
    uint64_t low = bytes & 0x7F * ones;
    uint64_t digits = (low + (0x80 - '0') * ones) & ~(low + (0x7F - '9') * ones);
    uint64_t letters = (low + (0x80 - 'a') * ones) & ~(low + (0x7F - 'z') * ones);
    return (digits | letters) & ~bytes & 0x80 * ones;
}

/* The text must be followed by eight zeros. Words of ASCII are found eight bytes at a time, with no branch on
 * each letter. */
static inline bool tokeniser_next(tokeniser *t, word *w) {
    const uint64_t tops = 0x8080808080808080U;
    uint64_t bytes = *(const u64le *)t->rest.data;
    uint64_t not_gaps = ascii_letters(bytes) | (bytes & tops);
    if (not_gaps == 0)
        return t->rest.size > 0 && tokeniser_next_slowly(t, w);
    const char *start = t->rest.data + __builtin_ctzll(not_gaps) / 8;
    const char *end = start;
    uint64_t others = 0;
    while ((others = ~ascii_letters(*(const u64le *)end) & tops) == 0)
        end += 8;
    end += __builtin_ctzll(others) / 8;
    if ((unsigned char)*end >= 0x80)
        return tokeniser_next_slowly(t, w);
    *w = (word){.text = {start, (size_t)(end - start)}};
    *t = (tokeniser){span_after(t->rest, (size_t)(end - t->rest.data))};
    return true;
}
