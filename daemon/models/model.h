/* One model: its settings, its estimator, and what it keeps about its clients. Nothing here does I/O or reads
 * a clock.
 *
 * A function that takes a workspace takes memory from its account, and reports its work to its pace. At a
 * pause of that pace the model may be half way through a message. Only model_predict() and the two reports
 * may be called then. */
#pragma once

#include "daemon/models/origin.h"
#include "daemon/models/pending.h"
#include "daemon/models/producers.h"
#include "daemon/models/scatter.h"
#include "daemon/models/settings.h"
#include "daemon/tasks/task.h"

typedef struct {
    uint64_t examples;
    uint64_t mistakes;
} learning_counts;

typedef struct {
    settings settings;
    estimator estimator;
    uint64_t version;
    learning_counts
        learned_here;    /* by this process, under the model's name, whatever was rolled back since */
    buffer notes;        /* a msgpack map that clients keep with the model, or empty */
    bool predates_roles; /* until model_migrate() */
    origin origin;
    uint64_t edits; /* counts changes to the classes, the notes, the roles and the origin */
    producers producers;
    pending pending;
    scatter scatter;
    struct change_log *log; /* hears of each batch that is learned. May be NULL. */
} model;

/* Takes the settings over, even if it fails. */
model *model_create(settings *s, fault *f);
void model_destroy(model *m);
size_t model_bytes(const model *m);

/* Takes `notes`, `roles` and `absent` from a request, or fails and changes nothing. Sets `reads_otherwise` if
 * an example may now make other features. */
bool model_annotate(model *m, const object *request, resources r, bool *reads_otherwise, fault *f);
/* These two are for loading. The second is for a model that is whole, with any log replayed: one from before
 * there were roles and max_fed_bytes gets them. */
bool model_set_notes(model *m, const object *notes, resources r, fault *f);
bool model_migrate(model *m, fault *f);

/* Says whether that changed it. */
bool model_set_max_fed_bytes(model *m, double bytes);
/* A model that is past the default of that limit when a stream first feeds it, by adoption or from before
 * there was a limit, gets none. */
void model_excuse_its_size(model *m);

/* Learns the whole batch, or fails and changes nothing. Unless `served` is NULL, the model is judged by those
 * predictions and not by its present scores. */
bool model_learn(model *m, const batch *b, const prediction *served, workspace *w, fault *f);
/* Adds `labels`, `scores` and so on to a reply. With `explained` above 0, the batch must have its names. */
bool model_predict(const model *m, const batch *b, size_t explained, workspace *w, fields *reply, fault *f);
/* Adds the settings, the counters and the weights that predict. */
bool model_snapshot(const model *m, pace *p, fields *out, fault *f);
/* Roughly the most memory that a snapshot or a whole delta takes while it is made. */
size_t model_snapshot_bytes(const model *m);
/* Adds the settings, the counters, the task's report and the counts of keys. */
void model_report(const model *m, fields *out);
/* Adds the task's history, and any scatter. */
void model_report_history(const model *m, fields *out);

static inline size_t model_columns(const model *m) {
    return estimator_columns(&m->estimator);
}

static inline uint64_t model_examples(const model *m) {
    return m->estimator.examples;
}
