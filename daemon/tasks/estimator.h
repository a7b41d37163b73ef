/* The part of a model that learns and predicts: a predictor, and the task that gives its scores a meaning. */
#pragma once

#include "daemon/learn/predictor.h"
#include "daemon/tasks/drift.h"
#include "daemon/tasks/live_settings.h"
#include "daemon/tasks/usual_values.h"
#include "proto/examples/classes.h"

/* A model's settings. daemon/models/settings/ reads, checks and packs them. */
enum { MOST_TASK_SETTINGS = 3 };

typedef struct task task;

typedef struct {
    const task *task;
    double task_values[MOST_TASK_SETTINGS]; /* of the scalars in the task's list of settings */
    const algorithm *algorithm;             /* its descriptor for the task */
    double lambda;
    buffer parameters; /* a double for each of the algorithm's own settings */
    classes classes;   /* an empty list if the task has none */
    feature_settings features;
    uint64_t window;
    double key_seconds;
    uint64_t key_bytes;
    double max_fed_bytes;
    live_settings live;
    char shadows[MAX_NAME_BYTES + 1]; /* empty unless the model is a shadow */
    classes silence;                  /* a list of one target, or of none */
    buffer chosen;                    /* of const setting *: those that someone gave, as against a default */
} settings;

/* What a key that gets no label is learned as, or NULL. */
static inline const label *settings_silence(const settings *s) {
    return s->silence.labels.size > 0 ? classes_label(&s->silence, 0) : NULL;
}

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
    usual_values usual; /* empty unless its algorithm knows those */
    drift drift;        /* for a task that has alarms */

    uint64_t examples; /* these two rise at the end of a message */
    uint64_t mistakes;
    double heaviest_weight; /* that has been learned, by an algorithm that limits weights; at least 1 */
} estimator;

static inline size_t estimator_served_outputs(const estimator *e) {
    return e->predictor.outputs - e->unused_outputs;
}

static inline usual_numbers estimator_usual(const estimator *e) {
    return usual_numbers_in(&e->usual.served);
}

typedef struct {
    double strength;
    double weight;
    uint32_t output;
} feature_strength;

feature_strength strength_in_output(const weight_view *v, uint32_t position, size_t output);
/* In the output that the feature has most to do with. */
feature_strength strength_of(const weight_view *v, uint32_t position);

/* Sets or lifts the limit on features, and forgets any that are over it. */
bool estimator_limit_features(estimator *e, size_t most_features, resources r, fault *f);
