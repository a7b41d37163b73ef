/* One model: its settings, its learner's state and its counters. Nothing here does I/O or reads a clock.
 *
 * `room` is the number of bytes by which a model may grow. */
#pragma once

#include "daemon/models/keys.h"
#include "daemon/models/origin.h"
#include "daemon/models/producers.h"
#include "daemon/models/quality.h"
#include "daemon/models/settings.h"
#include "proto/wire/batch.h"

#define ANY_ROOM (SIZE_MAX / 4)

typedef struct {
    settings settings;
    table table;
    buffer states; /* the learner's, one for each column */
    uint64_t examples;
    uint64_t mistakes;
    uint64_t version;
    buffer notes; /* a msgpack map that clients keep with the model, or empty */
    origin origin;
    uint64_t revision; /* rises when the classes, the notes or the origin change */
    quality quality;
    producers producers;
    keys keys;
} model;

/* Memory that learning and predicting reuse. Zero it. */
typedef struct {
    placement placement;
    buffer targets;
    buffer scores;
    buffer scratch;
    batch lessons; /* remembered rows with their labels */
    buffer served; /* a served_scores for each of those */
    buffer fates;
    buffer key_name;
} workspace;

typedef struct {
    const double *scores;
    size_t count;
} served_scores;

typedef struct {
    double error;
    double baseline;
} error_rates;

/* Takes the settings over, even if it fails. */
model *model_create(settings *s, fault *f);
void model_destroy(model *m);
size_t model_bytes(const model *m);
bool model_set_notes(model *m, const object *notes, fault *f);
/* Gives an open model a class and its column. */
bool model_add_class(model *m, const label *y, size_t room, fault *f);
void model_drop_classes(model *m, size_t kept);

/* Learns the whole batch, or fails and changes nothing. */
bool model_learn(model *m, const batch *b, size_t room, workspace *w, fault *f);
/* Adds `labels`, `scores` and so on to a reply. With `explained` above 0, the batch must have its names. */
bool model_predict(const model *m, const batch *b, size_t explained, workspace *w, fields *reply, fault *f);
/* Adds the settings, the counters and the weights that predict. */
bool model_snapshot(const model *m, fields *out, fault *f);

/* Adds the counters, the quality, the keys' counts and any standings. */
void model_report(const model *m, fields *out);

/* Both are NaN before the first example. */
error_rates model_recent_errors(const model *m);

/* Keeps the batch's rows under its keys, with the scores that model_predict() has just left in `w`. */
bool model_remember(model *m, const batch *b, int64_t now_ms, size_t room, workspace *w, fields *reply,
                    fault *f);
/* Learns from those of the batch's keys that are waiting: all of them, or on failure none. */
bool model_label(model *m, const batch *b, int64_t now_ms, size_t room, workspace *w, fields *reply,
                 fault *f);
/* Lets some keys go that are too old or too many, and counts them in `changed`. They go even if it fails to
 * learn their expired_label. */
bool model_expire(model *m, int64_t now_ms, size_t room, workspace *w, size_t *changed, fault *f);

void workspace_recycle(workspace *w);
void workspace_fini(workspace *w);

/* For the files of this folder. */
/* Unless `served` is NULL, the model is judged by those scores and not by its present ones. */
bool model_learn_served(model *m, const batch *b, const served_scores *served, size_t room, workspace *w,
                        fault *f);

bool explain_example(const model *m, const batch *b, size_t example, size_t column, size_t most, buffer *out);

static inline row_set batch_rows(const batch *b) {
    return (row_set){b->rows, b->count, b->nonzeros, b->width};
}

static inline size_t model_columns(const model *m) {
    return table_columns(&m->table);
}

/* Points `c` at another of the model's columns. */
static inline void model_select(const model *m, size_t place, column *c) {
    c->cells = table_cells(&m->table, place);
    c->state = m->states.data + place * m->settings.learner->state_bytes;
}

/* Ready for model_select(). */
static inline column model_column(const model *m) {
    return (column){.lambda = m->settings.lambda,
                    .parameters = m->settings.parameters,
                    .kernels = kernels_best(),
                    .table = &m->table};
}

static inline serving model_serving(const model *m, size_t place) {
    column c = model_column(m);
    model_select(m, place, &c);
    return m->settings.learner->serve(&c);
}
