/* Learning the usual value and the believable range of each named number, by which proto/features/usual.h
 * completes rows. It goes by the rows alone, one after another, so batching changes nothing. */
#pragma once

#include "daemon/table/table.h"
#include "proto/features/usual.h"

/* A zeroed one knows no numbers. */
typedef struct {
    buffer tallies; /* these two have an item for each number, in the order of their indices */
    buffer served;  /* of usual_number */
} usual_values;

/* Completes one more row for learning, and then learns from it. `example` counts from 1, and a gap's feature
 * has an index below 2^bits. False without memory. */
bool usual_values_learn(usual_values *u, const row *x, uint64_t example, unsigned bits, completed_rows *out);
/* After the first, the second cannot fail. */
bool usual_values_reserve(usual_values *u, const usual_values *from);
bool usual_values_copy(usual_values *u, const usual_values *from);
void usual_values_fini(usual_values *u);

/* Adds `numbers` to a record, and takes it from one. Reading trusts nothing. */
void usual_values_write(const usual_values *u, fields *record);
bool usual_values_read(usual_values *u, const object *record, unsigned bits, fault *f);

static inline size_t usual_values_bytes(const usual_values *u) {
    return u->tallies.size + u->served.size;
}
