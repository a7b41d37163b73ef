/* A model's stats for a person to read. */
#pragma once

#include <jansson.h>

void print_stats(const json_t *stats);
