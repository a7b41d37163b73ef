/* How much each of some rival members counts in what is served.
 *
 * A rival's score is stretched by a factor that is learned alongside, so that one with long steps is not
 * judged on its overconfidence. Its loss is the recent squared error of its probabilities (Brier score), and
 * its share follows from that, as in exponential weights (Vovk, 1990):
 *
 *     share ∝ exp(−2 · loss − handicap) · min(1, stretch / 0.2)²
 *
 * The last factor is for streams with little to learn. There a jumpy rival is stretched to almost nothing, so
 * it gives even odds, and its loss is low enough to win by chance, though its classes are coin tosses.
 *
 * The past fades with each error, not with each example: the sums reach back over so much of the rivals' mean
 * squared error. That is some thousands of examples of a usual stream, far more where positives are rare, and
 * fewer when the stream has just changed. */
#pragma once

#include "daemon/learn/auto/members.h"

#define SHARPNESS 2.0
/* Of the greatest share. A smaller one is 0, which spares scoring and publishing it. */
#define LEAST_SHARE 0.0625F
#define FIRST_LOSS 8.0 /* a stretch's rate falls with the recent loss, which starts as if it were this */
#define HIGHEST_RATE 0.1
#define WIDEST_MARGIN 4.0F
#define LEAST_STRETCH 0.01
#define MOST_STRETCH 10.0
#define MUTED_STRETCH 0.2F /* a smaller one costs a rival some of its share */
#define SLOW_STRETCH 0.3   /* a smaller one is pulled as hard as this, or it would never grow back */

typedef struct {
    size_t rivals;
    double memory;
    double stretch_rate;
    float handicaps[MOST_MEMBERS];
} contest_rules;

/* How the rivals did on one example. Any lanes past the last rival are 0. */
typedef struct {
    half_lanes losses;
    half_lanes errors; /* 1 for a wrong class */
    half_lanes pulls;  /* how hard the loss pulls the logarithm of the stretch up, within bounds */
} contest_round;

/* Late in a stream, an example that was answered right stands for a few such, and the others judge nobody.
 * Returns how many it stands for. */
INLINE double judging_weight(const auto_sums *s, bool was_right) {
    enum { ALL_JUDGE = 4096, STANDS_FOR = 4 };
    if (!was_right || s->t <= ALL_JUDGE)
        return 1;
    return short_count(s->t) * 0xC13FA9A9U < UINT32_MAX / STANDS_FOR ? STANDS_FOR : 0;
}

INLINE double sum_of_four(half_doubles a) {
    return (a[0] + a[2]) + (a[1] + a[3]);
}

/* `importance` is the example's weight over the mean one. */
INLINE void contest_judge(contest *c, const contest_rules *rules, const contest_round *round,
                          double importance) {
    double rate = clamp(importance * rules->stretch_rate / (c->mean_loss + FIRST_LOSS), 0, HIGHEST_RATE);
    DOUBLES_AT(c->stretches, 0) *= 1 + rate * as_doubles(round->pulls);
    half_lanes stretches = as_floats(DOUBLES_AT(c->stretches, 0));
    lanes both = joined(stretches, stretches);
    if (true_lanes((both < (float)LEAST_STRETCH) | (both > (float)MOST_STRETCH)) != 0)
        for (size_t k = 0; k < MOST_MEMBERS; k++)
            c->stretches[k] = clamp(c->stretches[k], LEAST_STRETCH, MOST_STRETCH);

    half_doubles losses = importance * as_doubles(round->losses);
    double mean_loss = sum_of_four(losses) / (double)rules->rivals;
    double kept = 1 / (1 + mean_loss / rules->memory);
    c->examples = kept * (c->examples + importance);
    c->mean_loss = kept * (c->mean_loss + mean_loss);
    DOUBLES_AT(c->losses, 0) = kept * (DOUBLES_AT(c->losses, 0) + losses);
    /* The tiny term keeps the errors of a rival that makes none from the denormals. */
    DOUBLES_AT(c->errors, 0) =
        kept * (DOUBLES_AT(c->errors, 0) + importance * as_doubles(round->errors)) + 1e-250;

    half_lanes merits = as_floats(-SHARPNESS * DOUBLES_AT(c->losses, 0)) - HALF_AT(rules->handicaps, 0);
    truths competes = LANE_NUMBERS < (int32_t)rules->rivals;
    lanes all = where(competes, joined(merits, merits), all_lanes(-INFINITY));
    lanes voices = lesser(both * (1 / MUTED_STRETCH), all_lanes(1));
    lanes shares = only_where(competes, exponentials(all - greatest_of(all)) * voices * voices);
    shares = only_where(shares > LEAST_SHARE * greatest_of(shares), shares);
    DOUBLES_AT(c->shares, 0) = as_doubles(low_half(shares / sum_of(shares)));
}
