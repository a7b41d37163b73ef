/* Notices on standard error about the columns of a table, and about the model that learns it. */
#pragma once

#include "clients/cli/input/labels.h"

/* Says how the columns are read. */
void print_columns(const reader *r);
/* Prints the reader's remarks, and clears them. */
void print_remarks(reader *r);
/* Names the classes after the first `known`. */
void print_new_classes(const labels *l, size_t known);
/* Repeats a model's alarms, and the classes and targets that it has not used. */
void print_warnings(const json_t *stats);
