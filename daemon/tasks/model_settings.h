/* A model's settings. daemon/models/settings/ reads, checks and packs them. */
#pragma once

#include "daemon/learn/algorithm.h"
#include "daemon/tasks/live_settings.h"
#include "proto/examples/classes.h"
#include "proto/features/settings.h"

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
