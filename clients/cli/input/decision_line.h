/* One line of a file for a model that chooses: a context and its actions, and in a log also the action that
 * was taken, its reward and its probability. */
#pragma once

#include "proto/examples/batch.h"

#include <jansson.h>

/* A zeroed one is ready for decision_line_begin(). */
typedef struct {
    json_t *offer;   /* as the protocol has it */
    json_t *outcome; /* the fields that make a logged decision of that */
    json_t *key;     /* or NULL */
    size_t work;     /* at least the features that crossing all its actions makes */

    /* The same as the daemon will read it, so that a bad line is named by its number. */
    batch batch;
    feature_settings features;
    unpacker unpacker;
    char *message;
} decision_line;

/* `roles` is a JSON object, or NULL. */
bool decision_line_begin(decision_line *d, const json_t *roles, fault *f);
void decision_line_clear(decision_line *d);
/* Reads the line as the daemon will, and sets `work`. */
bool decision_line_check(decision_line *d, bool is_logged, fault *f);
void decision_line_fini(decision_line *d);
