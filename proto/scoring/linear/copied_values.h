/* A mirror's values: `stride` of them for each feature, and zeros for any other.
 *
 * As a rule a feature's position is its index, in memory that is mapped, so that scoring needs no lookup and
 * an unused page costs nothing. But each lone feature then takes a page. So a model that has a limit on its
 * features, or that chooses, gets a compact form, whose size follows their number. */
#pragma once

#include "proto/base/hash_table.h"
#include "proto/features/row.h"

/* Zero it, and set the first two. */
typedef struct {
    size_t stride;
    bool is_compact;
    double *values;
    size_t capacity;      /* in positions */
    size_t count;         /* these two are for the compact form, whose position 0 stays blank */
    hash_table positions; /* by index */
} copied_values;

/* Makes room for `count` more features, with indices below `width`. False without memory. */
bool copied_values_reserve(copied_values *v, size_t count, size_t width);
/* The feature's values, to be written. There must be room. */
double *copied_values_at(copied_values *v, uint32_t index);
/* For the compact form: writes the position of each of the row's features. */
void copied_values_find(const copied_values *v, const row *x, uint32_t *positions);
void copied_values_fini(copied_values *v);
