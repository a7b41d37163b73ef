/* Which member serves: the one with the least recent loss. */
#pragma once

#include "daemon/learn/ensemble/members.h"

typedef struct {
    double total_weight;
    double examples; /* these two fade as the losses and errors do */
    double unused;
    double stretches[MEMBERS]; /* by which their scores are multiplied */
    double losses[MEMBERS];
    double errors[MEMBERS];
} contest;

INLINE size_t contest_leader(const contest *c) {
    size_t leader = 0;
    for (size_t k = 1; k < MEMBERS; k++)
        leader = c->losses[k] < c->losses[leader] ? k : leader;
    return leader;
}
