/* The rates that people read, from the sums of quality.h. A figure with nothing to divide by is NaN. */
#pragma once

#include "daemon/tasks/alarm.h"
#include "daemon/tasks/classify/quality.h"

/* The first period that a figure covers. */
typedef enum { LIFETIME = EARLIER, RECENT = PREVIOUS } period_span;

typedef struct {
    double examples; /* or their total weight */
    double error;
    double baseline;  /* the error of always naming the commonest class */
    double precision; /* these two are of the positive class, or else macro averages */
    double recall;
    double log_loss;
    double baseline_log_loss; /* of always giving each class its share */
    double mean_probability;  /* these two are for binary models */
    double positive_share;
} figures;

figures figures_of(const quality *q, period_span since, bool weighted);
double figures_auc(const quality *q, period_span since);

/* Says in `why` how the model has lately done no better than its baseline, if that is so. A threshold trades
 * errors on purpose, so under one only the log loss counts. */
bool figures_below_baseline(const quality *q, bool has_threshold, model_alarm *why);
