/* What another policy would have earned, estimated from decisions that it did not make.
 *
 * A decision has the weight w: the other policy's probability of the action that was taken, over the
 * probability with which it was. The estimate is Σ w r / Σ w. Its 95% interval has 2.2 standard errors to
 * each side, and is widened in two ways, since large weights are rare and a sample that happens to lack them
 * looks surer than it is:
 *
 * - Each end allows for one more decision with the largest weight so far, and the most extreme reward.
 * - The weights should average 1. Where they fall short by more than chance, the decisions that are missing
 * may have had any reward in the range. */
#pragma once

#include "proto/base/buffer.h"

/* A zeroed one is ready. It is stored as a list of these numbers. */
typedef struct {
    double count;
    double origin; /* the first reward. The sums count rewards from it, which keeps their squares exact. */
    double least;
    double most;
    double heaviest;
    double weights;         /* Σ w */
    double rewards;         /* Σ w r */
    double squares;         /* Σ w² */
    double squares_rewards; /* Σ w² r */
    double squared_rewards; /* Σ w² r² */
} policy_sums;

/* What the decisions themselves earned, and the two policies that anyone could have had without a model. */
typedef struct {
    policy_sums taken;
    policy_sums uniform;
    policy_sums first_action;
} policy_tally;

/* A larger reward counts as this, so that sums of squares stay finite. */
#define LARGEST_REWARD 1e80

typedef struct {
    double reward;
    double probability; /* above 0 */
    size_t action_count;
    bool is_first; /* of the caller's actions */
} rewarded_decision;

/* `share` is the other policy's probability of the action. */
void policy_sums_add(policy_sums *s, const rewarded_decision *d, double share);
void policy_tally_add(policy_tally *t, const rewarded_decision *d);

/* A figure that there is nothing to go by for is NaN. */
typedef struct {
    double mean;
    double lower;
    double upper;
    bool is_thin; /* it rests on few decisions in effect */
} reward_estimate;

reward_estimate policy_estimate(const policy_sums *s);
/* Widens it for decisions whose rewards are yet to come, and may all be `reward`. */
void estimate_allow_for(reward_estimate *e, double missing_share, double reward);

typedef enum { POLICY_BETTER, POLICY_WORSE, POLICY_UNDECIDED, POLICY_TOO_THIN } policy_verdict;

/* Of the first against the second. */
policy_verdict policies_compare(const reward_estimate *own, const reward_estimate *other);
const char *policy_verdict_name(policy_verdict v);
/* Append a sentence about `subject`, such as "the model", and another policy, or both of the simple ones. */
void policy_describe(const char *subject, policy_verdict v, const char *other, buffer *out);
void policies_describe(const char *subject, policy_verdict against_uniform, policy_verdict against_first,
                       buffer *out);
