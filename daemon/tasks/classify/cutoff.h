/* What follows from a model's decisions: how often it abstains, and the cutoff that holds min_precision.
 * cutoff.c says how that is found. */
#pragma once

#include "daemon/tasks/classify/quality.h"
#include "daemon/tasks/live_settings.h"

/* A zeroed one follows nothing, and takes no memory. */
typedef struct {
    buffer state;
} cutoff_tracker;

/* Starts or stops, as the settings that are wanted call for. It may move their cutoff. */
bool cutoff_configure(cutoff_tracker *t, const live_settings *present, live_settings *wanted,
                      const quality *q, fault *f);
/* For when the scores have changed their meaning. */
void cutoff_start_afresh(cutoff_tracker *t, live_settings *live, bool binary);
/* Counts an example, and now and then moves the cutoff. */
void cutoff_note(cutoff_tracker *t, live_settings *live, const quality *q, const answered *o);

/* Adds `abstention` to `stats`, if the model may abstain. */
void cutoff_report(const cutoff_tracker *t, const live_settings *live, fields *out);
void cutoff_write(const cutoff_tracker *t, const live_settings *live, bool binary, fields *record);
bool cutoff_apply(cutoff_tracker *t, live_settings *live, bool binary, const object *record, fault *f);

static inline bool cutoff_is_on(const cutoff_tracker *t) {
    return t->state.size > 0;
}
