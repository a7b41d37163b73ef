/* The task of choosing among actions, with one output that predicts the reward.
 *
 * An example is a context and the action that was taken, as one row (see proto/features/bands.h). It is
 * crossed only when it is scored or learned, so keys and logs stay small. */
#pragma once

#include "daemon/tasks/choose/centring.h"
#include "daemon/tasks/choose/reward_scale.h"
#include "daemon/tasks/curve.h"
#include "daemon/tasks/task.h"
#include "proto/features/bands.h"
#include "proto/scoring/policy/off_policy.h"
#include "proto/scoring/policy/policy.h"

/* The start of an example's memo. In one of the model's own choices the predictor's memo follows. */
typedef struct {
    double probability;    /* 0 if it is not known */
    double origin;         /* NaN for a logged decision, and any number for the model's own choice */
    uint32_t action_count; /* 0 for a reward that has been counted already, and is only to be learned */
    uint32_t is_first;
} choice_memo;

enum { DEFAULT_REWARD, SEED }; /* their places among the task's settings */
enum { LIFETIME, LAST_WINDOW, THIS_WINDOW, PERIODS };

typedef struct {
    double examples;
    double rewards;
} reward_sum;

/* It is stored as a list of these numbers. */
typedef struct {
    reward_sum periods[PERIODS];
    double logged_decisions; /* with a probability or without */
    policy_tally of_choices;
    policy_tally of_logged;
} reward_quality;

typedef struct {
    reward_scale scale;
    centring centring;
    reward_quality quality;

    policy policy; /* follows from the above */
    curve curve;   /* is not stored */
} chooser;

bool choose_learn(estimator *e, const batch *b, const prediction *served, workspace *w, fault *f);
void choose_update_policy(estimator *e);

void choose_count(estimator *e, const choice_memo *memo, double reward);
void choose_report(const estimator *e, fields *out);
void choose_report_estimates(const estimator *e, size_t waiting, uint64_t unlearned, fields *out);
void choose_report_history(const estimator *e, bool with_values, fields *out);
recent_figures choose_recent(const estimator *e);

static inline chooser *chooser_of(const estimator *e) {
    return e->task_state;
}

static inline const policy *choose_policy(const estimator *e) {
    return &chooser_of(e)->policy;
}
