/* The command line for a model whose task is choose. */
#pragma once

#include "clients/cli/stream.h"

/* Opens the file, and turns the flags for columns into `new_roles`. */
bool choosing_open(stream *s, bool learning, fault *f);
/* Adds the line at hand to the batch, with its outcome or without, and sends the batch when it is full. */
bool choosing_add_line(stream *s, bool with_outcome, fault *f);

bool eval_decisions(stream *s, fault *f);
/* Appends a table of estimates, each of which has `mean`, `lower` and `upper`. */
void add_estimates_heading(buffer *out, const char *title);
void add_estimate(buffer *out, const char *title, const json_t *estimate);
