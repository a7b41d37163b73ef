/* The task of choosing among actions, with one output that predicts the reward.
 *
 * An example is a context and the action that was taken, as one row (see proto/features/bands.h). It is
 * crossed only when it is scored or learned, so keys and logs stay small. */
#pragma once

#include "daemon/tasks/curve.h"
#include "daemon/tasks/task.h"
#include "proto/scoring/policy/off_policy.h"
#include "proto/scoring/policy/policy.h"

#include <stdbool.h>

/* It is stored as a list of these numbers. */
typedef struct {
    double index;
    double count;    /* of the examples since it has been followed */
    double presence; /* the share of those, but for the first, that had it */
    double mean;
    double deviation; /* the mean distance from that */
    double proven_radius;
    double run; /* of values beyond the radius, or below 0 of tiny ones */
} followed_feature;

/* A zeroed one is ready. */
typedef struct {
    size_t count;
    followed_feature features[MOST_CENTRES]; /* their indices rise */
} centring;

void centring_note(centring *c, const row *x);
void centring_serve(const centring *c, centres *out);
/* It copies only the part that is in use. */
void centring_copy(centring *to, const centring *from);

void centring_write(const centring *c, buffer *out);
bool centring_read(centring *c, const object *stored, unsigned bits, fault *f);

typedef struct {
    double least;
    double most;
} reward_range;

/* A zeroed one is ready. It is stored as a list of these numbers. */
typedef struct {
    reward_range range;
    double count;
    reward_range of_period;
    double period_start;

    /* Of the recent targets. */
    double learned;
    double mean;
    double variance;
} reward_scale;

/* False while all rewards have been alike, since they then say nothing of which action is better. */
bool reward_scale_note(reward_scale *s, double reward, double *target);
/* The targets' standard deviation. */
double reward_scale_spread(const reward_scale *s);
/* For one that was read from outside. */
bool reward_scale_is_sound(const reward_scale *s);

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
