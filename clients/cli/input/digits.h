/* Decimal digits, eight at a time. A loop over single ones would mispredict the end of nearly every number.
 */
#pragma once

#include "proto/base/span.h"

typedef struct {
    size_t count; /* 8 means that more may follow */
    uint64_t value;
} digit_run;

/* The digits that start eight readable bytes. */
static inline digit_run leading_digits(const char *at) {
    uint64_t digits = *(const u64le *)at ^ 0x3030303030303030U;
    uint64_t others = ((digits + 0x7676767676767676U) | digits) & 0x8080808080808080U;
    size_t count = others ? (size_t)__builtin_ctzll(others) / 8 : 8;
    /* The last digit moves to the top byte, and neighbours are joined: in twos, fours, and all. */
    digits = digits << (32 - 4 * count) << (32 - 4 * count);
    digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FFU;
    digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFFU;
    return (digit_run){count, (digits * 10000 + (digits >> 32)) & 0xFFFFFFFFU};
}
