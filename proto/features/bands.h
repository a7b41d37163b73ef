/* The indices of a model that chooses lie in five bands, each 2^bits wide. So a context and an action may use
 * the same names, and the two together still make one row whose indices rise. */
#pragma once

#include "proto/features/row.h"

typedef enum {
    BAND_CONTEXT,
    BAND_ACTION,
    BAND_ID,
    BAND_CROSSES, /* of a context's feature with an action's feature or id */
    BAND_TRIES,   /* no features: the weight at an id's place here counts the rewards that it has had */
    BANDS
} band;

/* That many leave room for all the bands below INDEX_LIMIT. */
enum { MOST_BITS_WITH_BANDS = 25 };

static inline uint32_t band_index(band which, unsigned bits, uint64_t hash) {
    return (uint32_t)which << bits | (uint32_t)(hash & ((1U << bits) - 1));
}

static inline band band_of(uint32_t index, unsigned bits) {
    return (band)(index >> bits);
}

/* Stored models depend on this, so it never changes. */
static inline uint32_t band_cross(uint32_t context_index, uint32_t action_index, unsigned bits) {
    uint64_t mixed = ((uint64_t)context_index << 32 | action_index) * 0x9E3779B97F4A7C15U;
    return band_index(BAND_CROSSES, bits, (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93U >> 32);
}

/* A context, and one action for it. The action's last feature is its id. */
typedef struct {
    row context;
    row action;
} pairing;

/* Splits a row that has both. It must have its indices and values, and end in an id. */
static inline pairing pairing_in(const row *joined, unsigned bits) {
    size_t split = joined->count - 1;
    while (split > 0 && band_of(joined->indices[split - 1], bits) != BAND_CONTEXT)
        split--;
    return (pairing){{joined->indices, joined->values, split},
                     {joined->indices + split, joined->values + split, joined->count - split}};
}

static inline uint32_t pairing_tries_index(const pairing *p, unsigned bits) {
    return band_index(BAND_TRIES, bits, p->action.indices[p->action.count - 1]);
}

/* The features of both sides, and all their products. */
static inline size_t crossed_count(size_t context_features, size_t action_features) {
    return (context_features + 1) * (action_features + 1) - 1;
}
