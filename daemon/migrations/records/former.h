/* What older records hold that today's do not. It stays with the model from the replay of those records until
 * the other migrations take it. */
#pragma once

#include "daemon/models/model.h"

#define FORMER_RECORD_KEYS "keys", "all_keys", "key_counts", "timing", "held", "held_count"
#define FORMER_LOG_KEYS "revision"

struct former_parts {
    /* Up to format 7 of the state folder: see ../keys.c. */
    buffer keys;
    buffer counts;
    buffer held;
    uint64_t held_count;

    bool predates_roles; /* see settings.c */

    /* See formats.h. */
    uint64_t states_format; /* 0 while none are set aside */
    buffer states;
    table auto_cells;
};

/* Makes them if the model has none. NULL without memory. */
former_parts *former_parts_of(model *m);
/* Call it for each record that is replayed, once the model exists. */
bool migrate_note_record(model *m, const object *record, fault *f);
