/* Looking for a byte among eight at once, where the text is too short to be worth a call to memchr(). */
#pragma once

#include "proto/base/span.h"

/* Bit i of the result is set if at[i] is the wanted byte. */
static inline uint64_t eight_bytes_matching(const char *at, char wanted) {
    const uint64_t ones = 0x0101010101010101U;
    const uint64_t low_bits = 0x7F * ones;
    uint64_t differing = *(const u64le *)at ^ ((unsigned char)wanted * ones);
    /* Adding 0x7F carries into a byte's top bit unless its low bits are all zero. */
    uint64_t top_bit_of_each_match = ~(((differing & low_bits) + low_bits) | differing | low_bits);
    /* The product gathers those eight bits in its highest byte. */
    return (top_bit_of_each_match >> 7) * 0x0102040810204080U >> 56;
}
