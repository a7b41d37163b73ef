/* What has changed in a model since its last delta. It is kept only while the deltas have a subscriber. */
#pragma once

#include "daemon/models/serving/delta.h"

typedef struct {
    changes changes;
    uint64_t epoch; /* these four are of the last delta */
    uint64_t version;
    size_t outputs;
    term_set terms;
} delta_log;

/* With an `epoch` of 0 the first delta is whole. NULL without memory. */
delta_log *delta_log_create(model *m, uint64_t epoch);
/* `d` may be NULL. */
void delta_log_destroy(delta_log *d, model *m);
