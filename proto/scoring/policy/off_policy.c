#include "proto/scoring/policy/off_policy.h"

#include <math.h>

/* The normal 1.96 would hold 95% only in the limit, and rewards are skewed. */
#define STANDARD_ERRORS 2.2
#define HEAVIEST_WEIGHT 1e12
#define FEWEST_DECISIONS 30.0 /* for an interval, since their range stands for that of all rewards */
#define FEWEST_EFFECTIVE 100.0
#define MOST_MISSING 0.5

void policy_sums_add(policy_sums *s, const rewarded_decision *d, double share) {
    double reward = fmax(fmin(d->reward, LARGEST_REWARD), -LARGEST_REWARD);
    if (s->count == 0)
        s->origin = s->least = s->most = reward;
    double w = fmin(share / d->probability, HEAVIEST_WEIGHT);
    double r = reward - s->origin;
    s->count += 1;
    s->least = fmin(s->least, reward);
    s->most = fmax(s->most, reward);
    s->heaviest = fmax(s->heaviest, w);
    s->weights += w;
    s->rewards += w * r;
    s->squares += w * w;
    s->squares_rewards += w * w * r;
    s->squared_rewards += w * w * r * r;
}

void policy_tally_add(policy_tally *t, const rewarded_decision *d) {
    policy_sums_add(&t->taken, d, d->probability);
    policy_sums_add(&t->uniform, d, 1 / (double)d->action_count);
    policy_sums_add(&t->first_action, d, d->is_first);
}

/* How far the interval reaches towards a reward that lies `room` from the estimate. */
static double reach(const policy_sums *s, double variance, double missing_share, double room) {
    double one_more = s->heaviest * room;
    double chance = STANDARD_ERRORS * sqrt(variance + one_more * one_more) / s->weights;
    return fmin(missing_share * room + (1 - missing_share) * chance, room);
}

reward_estimate policy_estimate(const policy_sums *s) {
    reward_estimate e = {(double)NAN, (double)NAN, (double)NAN, .is_thin = true};
    if (!(s->weights > 0))
        return e;
    double shifted = s->rewards / s->weights;
    e.mean = fmax(fmin(s->origin + shifted, s->most), s->least);
    if (s->count < FEWEST_DECISIONS || s->least == s->most)
        return e;
    double variance = fmax(s->squared_rewards - shifted * (2 * s->squares_rewards - shifted * s->squares), 0);
    double weights_variance = fmax(s->squares - s->weights * s->weights / s->count, 0);
    double missing_share =
        fmax(s->count - s->weights - STANDARD_ERRORS * sqrt(weights_variance), 0) / s->count;
    e.lower = e.mean - reach(s, variance, missing_share, e.mean - s->least);
    e.upper = e.mean + reach(s, variance, missing_share, s->most - e.mean);
    e.is_thin = s->weights * s->weights < FEWEST_EFFECTIVE * s->squares || missing_share > MOST_MISSING;
    return e;
}

void estimate_allow_for(reward_estimate *e, double missing_share, double reward) {
    if (isnan(e->lower))
        return;
    e->lower += missing_share * fmin(reward - e->lower, 0);
    e->upper += missing_share * fmax(reward - e->upper, 0);
    e->is_thin |= missing_share > MOST_MISSING;
}

policy_verdict policies_compare(const reward_estimate *own, const reward_estimate *other) {
    if (own->lower > other->upper)
        return POLICY_BETTER;
    if (own->upper < other->lower)
        return POLICY_WORSE;
    return own->is_thin || other->is_thin ? POLICY_TOO_THIN : POLICY_UNDECIDED;
}

const char *policy_verdict_name(policy_verdict v) {
    static const char *const names[] = {"better", "worse", "undecided", "too_thin"};
    return names[v];
}

void policy_describe(const char *subject, policy_verdict v, const char *other, buffer *out) {
    if (v == POLICY_TOO_THIN)
        buffer_printf(out, "the data is too thin to compare %s with %s", subject, other);
    else if (v == POLICY_UNDECIDED)
        buffer_printf(out, "%s cannot be told apart from %s", subject, other);
    else
        buffer_printf(out, "%s earns %s than %s", subject, v == POLICY_BETTER ? "more" : "less", other);
}

void policies_describe(const char *subject, policy_verdict against_uniform, policy_verdict against_first,
                       buffer *out) {
    if (against_uniform == against_first) {
        policy_describe(subject, against_uniform, "choosing uniformly or always taking the first action",
                        out);
        return;
    }
    policy_describe(subject, against_uniform, "choosing uniformly", out);
    buffer_printf(out, ", and ");
    policy_describe(subject, against_first, "always taking the first action", out);
}
