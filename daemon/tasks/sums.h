/* Counts and sums as records hold them: a list of numbers, for an array or a struct of doubles. */
#pragma once

#include "proto/wire/pack.h"

/* Far above any sum of ours, and low enough that adding to it stays finite. */
#define LARGEST_SUM 1e200

void sums_write(const void *sums, size_t bytes, buffer *out);
/* Refuses a list of another length, and a number that is below `least` or above LARGEST_SUM. */
bool sums_read(const object *list, const char *key, double least, void *sums, size_t bytes, fault *f);
/* The same for a field of a record, which must be there. */
bool sums_read_field(const object *record, const char *key, double least, void *sums, size_t bytes, fault *f);
