/* Scoring a model on a labelled file, without learning. */
#pragma once

#include "clients/cli/stream.h"
#include "proto/scoring/policy/off_policy.h"

/* One for each task. Each reads an open stream to its end, and prints the figures. */
bool eval_classes(stream *s, fault *f);
bool eval_numbers(stream *s, fault *f);
bool eval_decisions(stream *s, fault *f);

/* What the file says of one row. */
typedef struct {
    size_t place; /* of the class, or of the action that was taken */
    double target;
    double weight;
    rewarded_decision decision;
} truth;

/* Adds row `i` of a prediction's reply to `sums`. */
typedef bool row_scorer(void *sums, const truth *actual, const percept_value *reply, size_t i, fault *f);

/* Has each row predicted, and scores it. Decisions with no probability are left out. */
bool eval_run(stream *s, row_scorer *score, void *sums, fault *f);
