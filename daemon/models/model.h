/* One model: its settings, its learner's state and its counters. Nothing here does I/O or reads a clock.
 *
 * `room` is the number of bytes by which a model may grow. */
#pragma once

#include "daemon/models/origin.h"
#include "daemon/models/pending.h"
#include "daemon/models/producers.h"
#include "daemon/models/quality.h"
#include "daemon/models/settings.h"
#include "daemon/models/young.h"
#include "proto/examples/batch.h"

#define ANY_ROOM (SIZE_MAX / 4)

typedef struct {
    settings settings;
    table table;
    buffer states; /* the learner's, one for each column */
    uint64_t examples;
    uint64_t mistakes;
    double heaviest_weight; /* that has been learned, by a learner that limits weights; at least 1 */
    uint64_t version;
    buffer notes; /* a msgpack map that clients keep with the model, or empty */
    origin origin;
    uint64_t revision; /* rises when the classes, the notes or the origin change */
    quality quality;
    young_classes young;
    producers producers;
    pending pending;
} model;

/* Memory that learning and predicting reuse. Zero it. */
typedef struct {
    placement placement;
    buffer targets;
    buffer scores;
    buffer scratch;
    buffer rows;
    buffer arrivals;
    batch labelled; /* remembered rows with their labels */
    buffer served;  /* a prediction for each of those */
    buffer outcomes;
    buffer key_name;
    buffer memo;
} workspace;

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

/* Adds the counters, the quality, the alarms, the keys' counts and any standings. */
void model_report(const model *m, fields *out);

/* Keeps the batch's rows under its keys, with the scores and positions that model_predict() has just left in
 * `w`. */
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
bool model_learn_served(model *m, const batch *b, const prediction *served, size_t room, workspace *w,
                        fault *f);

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
                    .parameters = BUFFER_ITEMS(&m->settings.parameters, double),
                    .kernels = kernels_best(),
                    .table = &m->table};
}

static inline bool model_is_open(const model *m) {
    return m->settings.classes.kind == CLASSES_OPEN;
}

static inline bool model_holds_back(const model *m, size_t place) {
    return young_is_held(&m->young, &m->quality, place);
}

/* What a keyed prediction keeps for the learner. With a memo for each of many classes, few keys would fit. */
static inline size_t model_memo_bytes(const model *m) {
    return m->quality.binary ? m->settings.learner->memo_bytes : 0;
}

static inline serving model_serving(const model *m, size_t place) {
    if (model_holds_back(m, place))
        return (serving){.bias = HELD_SCORE, .divisor = 1};
    column c = model_column(m);
    model_select(m, place, &c);
    return m->settings.learner->serve(&c);
}

/* The scorer borrows from `served`, which this fills. */
static inline scorer model_scorer(const model *m, size_t column, serving *served) {
    *served = model_serving(m, column);
    return learner_scorer(m->settings.learner, table_cells(&m->table, column), served);
}

static inline double model_weight(const model *m, size_t column, uint32_t index) {
    serving served;
    scorer s = model_scorer(m, column, &served);
    return m->table.capacity > 0 ? scorer_weight(&s, table_position(&m->table, index)) : 0;
}
