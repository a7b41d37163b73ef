/* How a model that knows the usual values of its named numbers completes a row.
 *
 * A gap is not a 0: a named number that a row lacks counts as its usual value. Where gaps are common they may
 * also mean something, as when a sender leaves out its zeros, so each then adds a feature of its own. And in
 * a prediction, a value beyond all that are believable counts as the nearest that is.
 *
 * The daemon learns the list in daemon/tasks/usual_values.c, and each delta carries it to the replicas. */
#pragma once

#include "proto/features/row.h"
#include "proto/wire/pack.h"

#define NO_GAP_FEATURE UINT32_MAX

enum { MOST_USUAL_NUMBERS = 4096 };

/* It is published as it lies in memory. */
typedef struct __attribute__((packed, may_alias)) {
    uint32_t index;
    float usual;
    float least; /* these two are the believable range */
    float most;
    uint32_t gap_index; /* of the feature of value 1 that a gap adds, or NO_GAP_FEATURE */
} usual_number;

/* Their indices rise. */
typedef struct {
    const usual_number *items;
    size_t count;
} usual_numbers;

/* Adds `numbers` to a delta or a snapshot, unless there are none. */
void usual_numbers_pack(usual_numbers all, fields *map);
/* Takes them from a delta, which they borrow from. */
bool usual_numbers_read(usual_numbers *all, const object *delta, fault *f);
/* NULL if there is none at that index. */
const usual_number *usual_numbers_find(usual_numbers all, uint32_t index);

/* Rows that have been completed. Zero it, and reuse it. */
typedef struct {
    buffer rows;
    buffer changed; /* the numbers of the rows that lie end to end in the next two */
    buffer indices;
    buffer values;
    buffer entries;
    buffer found; /* a float for each of the numbers: its value in the last row, or NaN for a gap */
    size_t nonzeros;
    size_t width; /* above every index that was added */
} completed_rows;

void completed_rows_recycle(completed_rows *c);
void completed_rows_fini(completed_rows *c);
/* Completes one more row, which it borrows if that changes nothing. False without memory. */
bool completed_rows_add(completed_rows *c, usual_numbers all, const row *x, bool is_prediction);
/* Call it after the last row, since the buffers move while they grow. */
const row *completed_rows_end(completed_rows *c);

static inline usual_numbers usual_numbers_in(const buffer *b) {
    return (usual_numbers){BUFFER_ITEMS(b, usual_number), BUFFER_COUNT(b, usual_number)};
}

static inline float believable(const usual_number *number, float value) {
    return value < number->least ? number->least : value > number->most ? number->most : value;
}
