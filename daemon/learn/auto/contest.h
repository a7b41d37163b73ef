/* Which of auto's members serves.
 *
 * A member's score is stretched by a factor that is learned alongside, so that a member with long steps is
 * not judged on its overconfidence. The member whose probabilities have the least recent squared error (Brier
 * score) leads. For a member's margin m = y · score, and an example whose weight is w times the mean:
 *
 *     miss = sigmoid(−stretch m),   loss += w miss²,   stretch += rate · miss · m · stretch²
 *
 * The last is a gradient step on the log loss, taken in the logarithm of the stretch. Its rate falls as the
 * members' recent loss grows, and its parts are bounded, so that no one example moves the stretch far.
 *
 * The past fades with each error, not with each example: the sums reach back over about 200 of the members'
 * mean squared error. That is some 2,000 examples of a usual stream, far more where positives are rare, and
 * fewer when the stream has just changed. */
#pragma once

#include "daemon/learn/auto/members.h"

#define CONTEST_MEMORY 200.0
#define STRETCH_RATE 0.25 /* over the recent loss, which starts as if it were FIRST_LOSS */
#define FIRST_LOSS 8.0
#define HIGHEST_RATE 0.1
#define WIDEST_MARGIN 4.0
#define LEAST_STRETCH 0.01
#define MOST_STRETCH 10.0
#define SLOW_STRETCH 0.3 /* a smaller one is pulled as hard as this, or it would never grow back */

typedef struct {
    double total_weight;
    double examples;  /* these two fade as the losses and errors do */
    double mean_loss; /* of the members */
    double stretches[MEMBERS];
    double losses[MEMBERS];
    double errors[MEMBERS];
} contest;

INLINE size_t contest_leader(const contest *c) {
    size_t leader = 0;
    for (size_t k = 1; k < MEMBERS; k++)
        leader = c->losses[k] < c->losses[leader] ? k : leader;
    return leader;
}

/* A margin member stops pulling at a score of 2, where a logistic one would go on. */
INLINE void contest_start(contest *c) {
    for (size_t k = 0; k < MEMBERS; k++)
        c->stretches[k] = member_seeks_margin(k) ? 2 : 1;
}

/* Judges the members by their scores for the t-th example. */
INLINE void contest_judge(contest *restrict c, const double *restrict scores, double y, double weight,
                          double t) {
    c->total_weight += weight;
    double importance = weight * t / c->total_weight;
    double rate = clamp(importance * STRETCH_RATE / (c->mean_loss + FIRST_LOSS), 0, HIGHEST_RATE);
    double squares[MEMBERS];
    for (size_t k = 0; k < MEMBERS; k++) {
        double margin = y * scores[k];
        double stretch = c->stretches[k];
        double miss = sigmoid(-stretch * margin);
        squares[k] = importance * miss * miss;
        double stretched = clamp(stretch, SLOW_STRETCH, MOST_STRETCH) * margin;
        double pull = miss * clamp(stretched, -WIDEST_MARGIN, WIDEST_MARGIN);
        c->stretches[k] = clamp(stretch * (1 + rate * pull), LEAST_STRETCH, MOST_STRETCH);
    }
    double mean_square = 0;
    for (size_t k = 0; k < MEMBERS; k++)
        mean_square += squares[k] / MEMBERS;

    double kept = 1 / (1 + mean_square / CONTEST_MEMORY);
    c->examples = kept * (c->examples + importance);
    c->mean_loss = kept * (c->mean_loss + mean_square);
    for (size_t k = 0; k < MEMBERS; k++) {
        c->losses[k] = kept * (c->losses[k] + squares[k]);
        c->errors[k] = faded(c->errors[k] + (y * scores[k] > 0 ? 0 : importance), kept);
    }
}
