/* The part of a model that learns and predicts: a predictor, and the task that gives its scores a meaning. */
#pragma once

#include "daemon/learn/predictor.h"
#include "daemon/tasks/drift.h"
#include "daemon/tasks/model_settings.h"

/* What size_limit.c knows of how many features hold a number. Zero it to say that it knows nothing. */
typedef struct {
    size_t count;
    bool is_bound; /* there are no more than `count` */
    bool is_exact;
} feature_count;

typedef struct {
    const task *task;
    void *task_state;
    settings *settings; /* the model's. The task adds to open classes, and moves a cutoff. */
    predictor predictor;
    /* Outputs that the message at hand has added, and that no example has reached yet. Nothing is served from
     * them. */
    size_t unused_outputs;
    feature_count features;
    drift drift; /* for a task that has alarms */

    uint64_t examples; /* these two rise at the end of a message */
    uint64_t mistakes;
    double heaviest_weight; /* that has been learned, by an algorithm that limits weights; at least 1 */
} estimator;

static inline size_t estimator_served_outputs(const estimator *e) {
    return e->predictor.outputs - e->unused_outputs;
}
