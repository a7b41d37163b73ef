/* A file on its way to a model in batches: what learn, predict, eval and label share. */
#pragma once

#include "clients/cli/by_column.h"
#include "clients/cli/command.h"
#include "clients/cli/input/formats.h"
#include "clients/cli/input/labels.h"

typedef struct stream stream;

struct stream {
    command *command;
    json_t *stats; /* of the model; NULL if it is yet to be created */
    reader reader;
    labels labels;
    percept_batch *batch;
    cells_by_column cells;    /* of the batch, if it is of a table */
    size_t rows_beside_batch; /* that `take` has gathered in a way of its own, for `send` */
    size_t batch_work;        /* of a batch of decisions: see decision_line */
    json_t *new_roles;        /* that the flags give a model that chooses, until they have been sent */
    size_t skipped;
    size_t rows;
    bool repeating; /* this is a later pass, whose bad rows have been counted */
    bool stopped_at_bad_row;

    /* Called for each row with its class, or NULL if labels are not needed or are targets. */
    bool (*take)(stream *s, const example *e, const known_label *y, fault *f);
    /* Sends the batch. `idle` says that no more input is at hand. */
    bool (*send)(stream *s, bool idle, fault *f);
    /* Optional: called for a skipped row, after the rows before it were sent. */
    void (*skip)(stream *s);
    void *context;
};

/* Asks about the model and opens the file. Call stream_close() even if it fails. */
bool stream_open(stream *s, command *c, bool learning, bool needs_labels, fault *f);
void stream_close(stream *s);
/* Reads to the end. The rows before a bad one are sent. */
bool stream_run(stream *s, fault *f);
/* Adds a row to the batch, and sends it when it is full. */
bool stream_add(stream *s, const example *e, const known_label *y, fault *f);
/* The same for the current line of decisions, with its outcome or without. */
bool stream_add_decision(stream *s, bool with_outcome, fault *f);
bool stream_send(stream *s, bool idle, fault *f);
/* From now on, the first SIGINT or SIGTERM ends stream_run() with a fault, rather than the process. */
void stream_catch_signals(void);
bool stream_check_signals(fault *f);

static inline bool stream_has_targets(const stream *s) {
    return s->reader.options.columns.has_targets;
}

static inline bool stream_has_decisions(const stream *s) {
    return s->reader.format == &format_decisions;
}

/* Works out the settings, and changes nothing in the daemon. */
bool setup_plan(stream *s, fault *f);
/* Creates the model, or checks that it agrees with the flags. */
bool setup_create(stream *s, fault *f);
/* Gives the model the columns' roles, if they have changed. */
bool setup_annotate(stream *s, fault *f);
