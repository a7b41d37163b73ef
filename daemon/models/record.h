/* A record holds the present value of part of a model's state. Applying a model's records in order rebuilds
 * it without running a learner. docs/formats.md describes them.
 *
 * Records travel in runs: each is preceded by its size, as a little-endian 32-bit number. */
#pragma once

#include "daemon/models/model.h"

enum { RECORD_FORMAT = 2 };

typedef struct {
    bool description; /* settings, classes, notes and origin */
    bool history;     /* what belongs to the model's place in a daemon: its version, producers and keys */
    bool whole;       /* all of that history, not only what changed */
    uint64_t sample_since; /* sampled rows from before this many examples are left out */
} record_parts;

/* Appends to `run` as many records as it takes to hold the counters, the parts, and the cells at `positions`.
 */
void records_write(model *m, record_parts parts, const buffer *positions, pace *p, buffer *run);

/* Rebuilds a model. Zero it. */
typedef struct {
    model *model;
    resources resources; /* for the whole model */
    bool foreign;        /* the records come from outside, so their numbers must be finite */
    buffer old_states;   /* the learner's, while the records are of format 1 and it has yet to upgrade them */
    unpacker unpacker;
    placement placement;
} replay;

bool replay_record(replay *r, span record, fault *f);
bool replay_run(replay *r, span run, fault *f);
/* Releases the rest, and returns the model if `ok`. */
model *replay_finish(replay *r, bool ok, fault *f);
