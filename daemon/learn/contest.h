/* Which of auto's members serves. Each member's score is stretched by a factor that is learned alongside, so
 * that a member with long steps is not judged on its overconfidence. The member whose probabilities have the
 * least recent squared error (Brier score) leads. */
#pragma once

#include "proto/scoring/loops.h"
#include "proto/scoring/probability.h"

enum { MEMBERS = 12 };

typedef struct {
    double total_weight;
    double stretches[MEMBERS];
    double losses[MEMBERS];
    double errors[MEMBERS];
} contest;

INLINE double clamp(double value, double least, double most) {
    value = value < least ? least : value;
    return value > most ? most : value;
}

INLINE size_t contest_leader(const contest *c) {
    size_t leader = 0;
    for (size_t k = 1; k < MEMBERS; k++)
        leader = c->losses[k] < c->losses[leader] ? k : leader;
    return leader;
}

/* Judges the members' scores for the t-th example, and returns their mean squared error. The records reach
 * back over about 2,000 examples. */
INLINE double contest_judge(contest *restrict c, const double *restrict scores, double y, double weight,
                            double t) {
    c->total_weight += weight;
    double importance = weight * t / c->total_weight;
    double news = clamp(importance * clamp(1 / t, 1 / 2000., 1), 0, 1);
    double rate = clamp(importance * clamp(4 / (t + 40), 0.002, 1), 0, 0.1);
    double squares[MEMBERS];
    for (size_t k = 0; k < MEMBERS; k++) {
        double margin = y * scores[k];
        double stretch = c->stretches[k];
        double miss = sigmoid(-stretch * margin);
        squares[k] = miss * miss;
        c->losses[k] += news * (squares[k] - c->losses[k]);
        c->errors[k] +=
            news * ((margin > 0 ? 1e-30 : 1) - c->errors[k]); /* 0 would be reached through denormals */
        double pull = miss * clamp(clamp(stretch, 0.3, 10) * margin, -4, 4);
        c->stretches[k] = clamp(stretch * (1 + rate * pull), 0.01, 10);
    }
    double sum = 0;
    for (size_t k = 0; k < MEMBERS; k++)
        sum += squares[k];
    return sum / MEMBERS;
}
