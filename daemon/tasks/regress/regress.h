/* The task of predicting a number, with one output. This header is for the files of this folder. */
#pragma once

#include "daemon/tasks/curve.h"
#include "daemon/tasks/task.h"

/* What a model knows of its targets: the units in which its learner sees them, and which of them to believe.
 * targets.c says how. */
enum { FIRST_TARGETS = 16 };

/* A larger target counts as this, so that sums of squares stay finite. */
#define LARGEST_TARGET 1e80

typedef struct {
    double value;
    double count;
} counted_value;

/* A zeroed one is ready. It is stored as a list of these numbers. */
typedef struct {
    double centre; /* the learner sees (y − centre) / unit */
    double unit;   /* 0 until two targets have differed */
    counted_value first[FIRST_TARGETS];

    /* The rest is of the targets that were believed. */
    double least;
    double most;
    double leeway; /* by how many more widths of that range a target may lie outside it */
    double count;
    double total_weight;
    double mean;
    double recent_mean; /* these two are in units */
    double recent_variance;
} target_scale;

/* Says whether the target is to be learned. It may change the units. */
bool targets_note(target_scale *s, double y, double weight);
/* For one that was read from outside. */
bool targets_are_sound(const target_scale *s);
score_bounds targets_bounds(const target_scale *s);

static inline double targets_unit(const target_scale *s) {
    return s->unit > 0 ? s->unit : 1;
}

/* A zeroed one is ready. It is stored as a list of these numbers. */
typedef struct {
    double radius;
    double expected_misses;
    double excess_misses; /* lately, over those expected */
} interval_tracker;

/* Takes the size of a prediction's error. The interval is to hold `share` of the outcomes, and `unit` is
 * about as large as the targets' spread. */
void interval_note(interval_tracker *t, double error, double share, double unit);

/* The current window of examples, the one before it, and all that came earlier. */
enum { EARLIER, PREVIOUS, CURRENT, PERIODS };

/* Over examples that each count as 1, or each as its weight. */
typedef struct {
    double examples;
    double squares;
    double absolutes;
    double baseline_squares; /* of always predicting the mean so far */
    double covered;
} error_sums;

/* It is stored as a list of these numbers. */
typedef struct {
    double in_window;
    error_sums plain[PERIODS];
    error_sums weighted[PERIODS];
    error_sums watched[PERIODS]; /* by weight, of the examples that alarms go by */
    double watched_count;
    double usual_error; /* a slow mean of the errors' sizes, by which the alarm knows a large one */
} regression_quality;

/* What a keyed prediction keeps before its predictor's memo. */
typedef struct {
    double radius;
    double baseline;
} number_memo;

/* What a model answered, and what was right. */
typedef struct {
    double value;
    number_memo then;
    double actual;
} answered_number;

typedef struct {
    target_scale targets;
    interval_tracker interval;
    regression_quality quality;

    /* These are for people to look at, and are not stored. */
    curve curve;
    buffer answers; /* a ring of answered_number */
    size_t oldest_answer;
} regressor;

enum { INTERVAL }; /* its place among the task's settings */

/* Tells the predictor the units and the bounds of the targets so far. */
void regress_follow_targets(estimator *e);
bool regress_learn(estimator *e, const batch *b, const prediction *served, workspace *w, fault *f);

/* Counts the example with that number, from 1. A wild target raises no alarm. Says whether its interval held
 * it. */
bool regress_count(estimator *e, answered_number a, double weight, bool is_wild, uint64_t example);
void regress_report(const estimator *e, fields *out);
void regress_report_history(const estimator *e, bool with_values, fields *out);
recent_figures regress_recent(const estimator *e);
size_t regress_list_alarms(const estimator *e, model_alarm room[MOST_TASK_ALARMS]);

static inline regressor *regressor_of(const estimator *e) {
    return e->task_state;
}

static inline size_t regress_memo_bytes(const estimator *e) {
    return sizeof(number_memo) + methods_of(&e->predictor)->memo_bytes;
}
