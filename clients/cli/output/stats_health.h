/* The lines of `stats` about a model's decisions, its fields and its shadows. */
#pragma once

#include "clients/cli/output/show.h"

#define ROW "%-15s " /* the title of a line */

void add_decisions(buffer *out, const json_t *stats);
void add_fields(buffer *out, const json_t *stats);
void add_comparisons(buffer *out, const json_t *stats);
