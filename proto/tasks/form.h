/* The form of a task's examples and answers, on which the daemon and replicas must agree. How a task learns
 * is in daemon/tasks/. proto/meson.build lists the tasks. */
#pragma once

#include "proto/examples/batch.h"
#include "proto/examples/classes.h"
#include "proto/scoring/scorer.h"

typedef struct task_form task_form;

/* A replica's copy of a served model. mirror.c makes it and keeps it up. */
typedef struct {
    uint64_t epoch;
    uint64_t version;
    uint64_t examples;
    feature_settings features;
    classes classes;
    bool gives_probabilities;
    const task_form *task;
    void *task_state; /* as its read_delta() has filled it */
    copy_shape shape;
    const scorer *scorer;
    void *copy;
    buffer usual; /* of usual_number */
} mirror;

struct task_form {
    const char *name;
    const char *activity; /* for messages, after "the model" */
    target_form targets;
    bool has_classes; /* a model that has none gives one score */
    /* Optional: refuses settings of features that do not suit the task. */
    bool (*check_features)(const feature_settings *s, fault *f);

    /* Fills so many bytes with what a replica needs of a delta beside its scores. */
    size_t state_bytes;
    bool (*read_delta)(void *state, const mirror *m, const object *delta, fault *f);
    /* Answers a request from a replica, as the daemon would. */
    bool (*answer)(const mirror *m, const object *request, fields *reply, fault *f);
};

/* Its words are the tasks' names, of which the first is the default. */
extern const setting setting_task;
/* In the order of those words. */
extern const task_form *const task_forms[];

/* Writes a score for each output. The row's indices must rise. False without memory. */
static inline bool mirror_score(const mirror *m, const row *x, completed_rows *room, double *scores) {
    if (m->usual.size == 0)
        return m->scorer->score(m->copy, x, scores);
    completed_rows_recycle(room);
    return completed_rows_add(room, usual_numbers_in(&m->usual), x, true) &&
           m->scorer->score(m->copy, completed_rows_end(room), scores);
}

static inline size_t task_form_outputs(const task_form *task, const classes *all) {
    return task->has_classes ? classes_columns(all) : 1;
}

mirror *mirror_create(const object *whole, fault *f);
void mirror_destroy(mirror *m);

/* Whether the mirror already holds the version that a delta or a heartbeat names. */
bool mirror_has(const mirror *m, const object *message);
/* Fails, and changes nothing, unless the delta continues from the mirror's version. */
bool mirror_apply(mirror *m, const object *delta, fault *f);

/* Reads a request's `top`, which is 0 if it is absent. */
bool predict_read_top(const task_form *task, const object *request, size_t *top, fault *f);

/* A replica's scores for one request. Zero it, and release `scores`. */
typedef struct {
    buffer scores; /* the outputs of each example together */
    size_t count;
    size_t top;
} scored_request;

/* Makes the request's rows with the daemon's own code, and scores them. */
bool predict_from_mirror(const mirror *m, const object *request, scored_request *out, fault *f);
