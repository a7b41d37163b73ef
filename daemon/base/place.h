/* Where a model stands in its history. Two models at one place have learned the same examples in the same
 * order. daemon/models/lineage.h says how places come about. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t branch; /* 0 if it is not known, as for a restore point of an earlier release */
    uint64_t examples;
    uint64_t edition; /* changes with the model's settings, classes and notes */
} history_place;

static inline bool place_has_same_learning(history_place a, history_place b) {
    return a.branch != 0 && a.branch == b.branch && a.examples == b.examples;
}

static inline bool place_equal(history_place a, history_place b) {
    return place_has_same_learning(a, b) && a.edition == b.edition;
}
