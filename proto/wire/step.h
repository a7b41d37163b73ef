/* Stepping over msgpack without decoding it, for guard.c and peek.c. */
#pragma once

#include "proto/base/span.h"

/* What follows a type byte: a big-endian count, then fixed bytes, then `count` bytes or items. */
typedef struct {
    uint8_t count_bytes;
    uint8_t fixed_bytes;
    uint8_t items_per_count; /* 0: the count is of bytes */
} layout;

enum { FIRST_TYPE = 0xC0, UNUSED_TYPE = 0xC1, FIRST_NEGATIVE = 0xE0 };

static const layout layouts[FIRST_NEGATIVE - FIRST_TYPE] = {
    {0, 0, 0}, {0, 0, 0}, {0, 0, 0}, {0, 0, 0},             /* nil, unused, false, true */
    {1, 0, 0}, {2, 0, 0}, {4, 0, 0},                        /* bin */
    {1, 1, 0}, {2, 1, 0}, {4, 1, 0},                        /* ext */
    {0, 4, 0}, {0, 8, 0},                                   /* float */
    {0, 1, 0}, {0, 2, 0}, {0, 4, 0}, {0, 8, 0},             /* uint */
    {0, 1, 0}, {0, 2, 0}, {0, 4, 0}, {0, 8, 0},             /* int */
    {0, 2, 0}, {0, 3, 0}, {0, 5, 0}, {0, 9, 0}, {0, 17, 0}, /* fixext */
    {1, 0, 0}, {2, 0, 0}, {4, 0, 0},                        /* str */
    {2, 0, 1}, {4, 0, 1},                                   /* array */
    {2, 0, 2}, {4, 0, 2},                                   /* map */
};

/* Steps over one item's own bytes and counts its children. False if it is cut short. */
static inline bool step(span *rest, uint64_t *children) {
    const uint8_t *at = (const uint8_t *)rest->data;
    uint8_t type = at[0];
    uint64_t size = 1;
    *children = 0;
    if (type >= FIRST_TYPE && type < FIRST_NEGATIVE) {
        layout l = layouts[type - FIRST_TYPE];
        if (type == UNUSED_TYPE || rest->size <= l.count_bytes)
            return false;
        uint64_t count = 0;
        for (size_t i = 1; i <= l.count_bytes; i++)
            count = count << 8 | at[i];
        *children = count * l.items_per_count;
        size += (uint64_t)l.count_bytes + l.fixed_bytes + (l.items_per_count ? 0 : count);
    } else if (type >= 0xA0 && type < FIRST_TYPE) {
        size += type & 0x1FU;
    } else if (type >= 0x80 && type < 0xA0) {
        *children = (uint64_t)(type & 0x0FU) * (type < 0x90 ? 2 : 1);
    }
    if (size > rest->size)
        return false;
    *rest = span_after(*rest, size);
    return true;
}

/* A long message is nearly all numbers of these kinds. Branches find their sizes faster than a table. */
static inline size_t number_size(uint8_t type) {
    if (type == 0xCA)
        return 5;
    if (type == 0xCD)
        return 3;
    if (type == 0xCB)
        return 9;
    return type < 0x80 ? 1 : type == 0xCE ? 5 : 0;
}

static inline void step_over_numbers(span *rest, uint64_t *left) {
    enum { LONGEST_PAIR = 18 };
    while (*left > 2 && rest->size > LONGEST_PAIR) {
        size_t first = number_size((uint8_t)rest->data[0]);
        size_t second = first ? number_size((uint8_t)rest->data[first]) : 0;
        if (second == 0)
            return;
        *rest = span_after(*rest, first + second);
        *left -= 2;
    }
}
