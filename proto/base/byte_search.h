/* Looking for a byte among sixteen at once, where the text is too short to be worth a call to memchr(). */
#pragma once

#include "proto/base/span.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { BYTES_AT_ONCE = 16 };

/* Bit i of the result is set if at[i] is the wanted byte. */
static inline uint64_t bytes_matching(const char *at, char wanted) {
#ifdef __SSE2__
    return (unsigned)_mm_movemask_epi8(
        _mm_cmpeq_epi8(_mm_loadu_si128((const void *)at), _mm_set1_epi8(wanted)));
#else
    const uint64_t ones = 0x0101010101010101U;
    const uint64_t low_bits = 0x7F * ones;
    uint64_t found = 0;
    for (size_t first = 0; first < BYTES_AT_ONCE; first += 8) {
        uint64_t differing = *(const u64le *)(at + first) ^ ((unsigned char)wanted * ones);
        /* Adding 0x7F carries into a byte's top bit unless its low bits are all zero. */
        uint64_t top_bit_of_each_match = ~(((differing & low_bits) + low_bits) | differing | low_bits);
        /* The product gathers those eight bits in its highest byte. */
        found |= (top_bit_of_each_match >> 7) * 0x0102040810204080U >> 56 << first;
    }
    return found;
#endif
}
