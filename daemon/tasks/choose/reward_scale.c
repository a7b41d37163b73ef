/* Turns rewards of any scale into the learner's targets, which are from 0 to 1.
 *
 * A target is a reward's place in the range of those so far. A reward outside the range widens it, but to
 * twice its width at most. So a wild one is learned as a large one, and rewards that have really moved are
 * soon inside. If all the rewards of a long period then fill under a quarter of the range, it shrinks to fit
 * them. */
#include "daemon/tasks/choose/choose.h"

/* A period is as long as all before it, within these limits. So a wild first reward is soon forgotten. */
#define SHORTEST_PERIOD 32.0
#define LONGEST_PERIOD 4096.0
#define SHRINKING_SHARE 0.25
#define RECENT_TARGETS 10000.0
#define WIDEST_VARIANCE 0.25 /* of any targets from 0 to 1 */

static double width_of(reward_range r) {
    return r.most - r.least;
}

static reward_range widened(reward_range r, double reward) {
    return (reward_range){fmin(r.least, reward), fmax(r.most, reward)};
}

static void follow_period(reward_scale *s, double reward) {
    bool is_first = s->count == s->period_start;
    s->of_period = is_first ? (reward_range){reward, reward} : widened(s->of_period, reward);
    s->count += 1;
    if (s->count - s->period_start < clamp(s->period_start, SHORTEST_PERIOD, LONGEST_PERIOD))
        return;
    if (width_of(s->of_period) > 0 && width_of(s->of_period) < SHRINKING_SHARE * width_of(s->range))
        s->range = s->of_period;
    s->period_start = s->count;
}

bool reward_scale_note(reward_scale *s, double reward, double *target) {
    if (s->count == 0)
        s->range = (reward_range){reward, reward};
    double width = width_of(s->range);
    if (width > 0)
        reward = clamp(reward, s->range.least - width, s->range.most + width);
    s->range = widened(s->range, reward);
    follow_period(s, reward);
    if (width_of(s->range) == 0)
        return false;
    *target = (reward - s->range.least) / width_of(s->range);

    if (s->learned == 0) {
        s->mean = *target;
        s->variance = WIDEST_VARIANCE;
    }
    s->learned += 1;
    double rate = 1 / fmin(s->learned + 1, RECENT_TARGETS);
    double distance = *target - s->mean;
    s->mean += rate * distance;
    s->variance = faded(s->variance + rate * distance * distance, 1 - rate);
    return true;
}

double reward_scale_spread(const reward_scale *s) {
    return sqrt(s->learned > 0 ? s->variance : WIDEST_VARIANCE);
}

bool reward_scale_is_sound(const reward_scale *s) {
    double least_count = fmin(fmin(s->count, s->period_start), fmin(s->learned, s->variance));
    return fmin(least_count, fmin(width_of(s->range), width_of(s->of_period))) >= 0;
}
