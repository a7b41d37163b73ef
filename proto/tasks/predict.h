/* What the tasks that answer with scores have in common. */
#pragma once

#include "proto/tasks/form.h"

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
