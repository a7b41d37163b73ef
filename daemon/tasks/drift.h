/* Notices when a model's error rises. drift.c says how. */
#pragma once

#include "daemon/tasks/alarm.h"
#include "proto/wire/pack.h"

enum { DRIFT_BLOCK = 64, DRIFT_GROUPS = 2 };

typedef struct {
    double examples;
    double errors;
} error_count;

/* A zeroed one is ready. It is stored as a list of these numbers. */
typedef struct {
    error_count block[DRIFT_GROUPS];

    /* The usual state of things, as fading sums. */
    double blocks;
    error_count usual[DRIFT_GROUPS];
    double scatter;          /* of the blocks' errors around what was expected */
    double binomial_scatter; /* what that would be for independent examples */

    double evidence;
    double onset;        /* the example after which the evidence last began to mount */
    error_count run;     /* from there to the raising of the alarm */
    double expected;     /* errors of that run */
    double raised_at;    /* an example, or 0 while there is no alarm */
    double last_onset;   /* of the latest alarm */
    double served_blank; /* how many of the first examples were keyed before the model had learned anything */
    double beat_baseline; /* an example up to which the model is known to have beaten its baseline */
} drift;

/* `examples` is how many the model has learned, with those of the block. */
void drift_end_block(drift *d, uint64_t examples);
/* Whether there is an alarm. If so, it fills `out` with a sentence that starts with `subject`. */
bool drift_describe(const drift *d, const char *subject, model_alarm *out);

/* Whether there is some evidence of a rise, if too little for an alarm. */
bool drift_has_doubts(const drift *d);

bool drift_apply(drift *d, const object *record, fault *f);

/* A binary model's classes each have a group. `example` counts from 1. */
static inline void drift_note(drift *d, size_t group, bool is_wrong, uint64_t example) {
    d->block[group].examples += 1;
    d->block[group].errors += is_wrong;
    if (example % DRIFT_BLOCK == 0)
        drift_end_block(d, example);
}
