/* A checkpoint record holds the present value of part of a model's state. Applying a model's records in order
 * rebuilds it without running a learner. A log record holds the rows that were learned since the record
 * before it, and replaying it learns them again. docs/formats.md describes both.
 *
 * Records travel in runs: each is preceded by its size, as a little-endian 32-bit number. */
#pragma once

#include "daemon/models/model.h"
#include "daemon/models/records/logged_rows.h"

enum { RECORD_FORMAT = 3 };

typedef struct {
    bool description; /* settings, classes, notes and origin, and with `history` the lineage */
    bool history; /* what belongs to the model's place in a daemon: its version, serial, producers, profile,
                     names and trial */
    bool whole;   /* all of that history, not only what changed */
    bool hides_origin;
    bool names;            /* all of them, without the rest of the history */
    uint64_t sample_since; /* sampled rows from before this many examples are left out, and so may be the
                              large parts of a predictor that has learned no more */
} record_parts;

/* Appends to `run` enough records to hold the counters, the parts, and the cells at `positions`. */
void records_write(model *m, record_parts parts, const buffer *positions, pace *p, buffer *run);

/* Appends one log record, with batches that logged_rows_write() has written, and the history that changed.
 * Says whether it has anything beside the version and the serial. */
bool record_write_log(model *m, span rows, bool with_description, buffer *run);
/* Appends a checkpoint record less the names of features, or nothing if it has none. */
bool record_strip_names(span record, buffer *out, fault *f);
/* By which a replay knows that it has arrived at the same bits. */
uint64_t record_fingerprint(const model *m);

/* Rebuilds a model. Zero it. */
typedef struct {
    model *model;
    resources resources; /* for the whole model */
    bool foreign;        /* the records come from outside, so their numbers must be finite */
    unpacker unpacker;
    workspace workspace;
    logged_batch logged;
} replay;

bool replay_record(replay *r, span record, fault *f);
bool replay_run(replay *r, span run, fault *f);
/* Learns a log record's rows into `r->model`, which must be whole. */
bool replay_log_record(replay *r, span record, fault *f);
/* Releases the rest, and returns the model if `ok`. */
model *replay_finish(replay *r, bool ok, fault *f);
