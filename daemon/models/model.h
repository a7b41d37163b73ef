/* One model: its settings, its estimator, and what it keeps about its clients. Nothing here does I/O or reads
 * a clock.
 *
 * A function that takes a workspace takes memory from its account, and reports its work to its pace. At a
 * pause of that pace the model may be half way through a message. Only model_predict() and the two reports
 * may be called then. */
#pragma once

#include "daemon/models/health/comparison.h"
#include "daemon/models/health/names.h"
#include "daemon/models/health/profile.h"
#include "daemon/models/lineage.h"
#include "daemon/models/origin.h"
#include "daemon/models/producers.h"
#include "daemon/models/settings/settings.h"

typedef struct {
    uint64_t examples;
    uint64_t mistakes;
} learning_counts;

/* These numbers are stored. */
enum { SHADOW_UNTRIED, SHADOW_DISPLACED, SHADOW_RETURNED };

/* What a shadow keeps of its trial. It is stored as a list of these numbers. */
typedef struct {
    comparison comparison;
    double missed;         /* messages that the other model took, and that it could not */
    double missed_locally; /* those of them that another node's shadow might have taken */
    double standing;       /* whether a promotion, or the undoing of one, made it the shadow */
} shadow_trial;

typedef struct former_parts former_parts;

typedef struct {
    settings settings;
    estimator estimator;
    uint64_t version;
    learning_counts learned_here; /* by this process under this name, even if it was rolled back */
    buffer notes;                 /* a msgpack map that clients keep with the model, or empty */
    origin origin;
    lineage lineage;
    uint64_t edits; /* counts changes to the classes, the notes, the roles and the origin */
    producers producers;
    uint32_t serial; /* marks its scores in waiting keys. It is 0 until the model has a place, and a new one
                        follows an edit that moves its classes. */
    profile *profile;
    feature_names names;
    shadow_trial trial;
    struct change_log *log; /* hears of each batch that is learned. May be NULL. */

    /* What daemon/migrations has yet to take from older records, or NULL. */
    former_parts *former;
    void (*destroy_former)(former_parts *former);
} model;

/* Takes the settings over, even if it fails. */
model *model_create(settings *s, fault *f);
void model_destroy(model *m);
void model_drop_former(model *m);
size_t model_bytes(const model *m);

/* Takes `notes`, `roles` and `absent` from a request, or fails and changes nothing. Sets `reads_otherwise` if
 * an example may now make other features, which is refused unless it `may_read_otherwise`. */
bool model_annotate(model *m, const object *request, bool may_read_otherwise, resources r,
                    bool *reads_otherwise, fault *f);
/* Gives the model other live settings, or fails. Sets `changed` if the model has. */
bool model_configure(model *m, live_settings wanted, resources r, bool *changed, fault *f);
/* Takes what settings_adjust() has changed in `wanted`, which is left with the earlier values. Says whether
 * an example may now make other features. */
bool model_adjust(model *m, settings *wanted);
/* The model's live settings, with the decisions of `from` as far as it can make them. Sets `are_lifted` if it
 * cannot make them all. */
live_settings model_adopt_decisions(const model *m, const settings *from, bool *are_lifted);
/* Lifts the decisions in `live`, if the model's algorithm cannot have them. */
void model_fit_live(const model *m, live_settings *live);

/* Works out what `rename` and `remove` in a request come to. With `is_lenient`, it passes over classes that
 * the model lacks. Call class_edit_fini() even if it fails. */
bool model_plan_classes(const model *m, const object *request, bool is_lenient, class_edit *edit, fault *f);
bool class_edit_is_empty(const class_edit *edit, const classes *present);
/* Carries that out, or fails and changes nothing. */
bool model_edit_classes(model *m, class_edit *edit, pace *p, fault *f);
void class_edit_fini(class_edit *edit);

/* For loading. */
bool model_set_notes(model *m, const object *notes, resources r, fault *f);

/* Says whether that changed it. */
bool model_set_max_fed_bytes(model *m, double bytes);
/* Lifts that limit, if it is the default and the model is past it already. Call it when a stream first feeds
 * the model. */
void model_lift_limit_if_passed(model *m);

/* Learns the whole batch, or fails and changes nothing. Unless `served` is NULL, the model is judged by those
 * predictions and not by its present scores. */
bool model_learn(model *m, const batch *b, const prediction *served, workspace *w, fault *f);
/* The same for a batch that has just been read from a request, which also has something to tell of its fields
 * and names. Sets `alarms_changed` if a field's alarm began or ended. */
bool model_learn_request(model *m, const batch *b, workspace *w, bool *alarms_changed, fault *f);

/* What a prediction is asked for beyond its answer. With 0, it is not. */
typedef struct {
    size_t explained; /* features, for which the batch must have its names */
    size_t top;       /* classes */
} prediction_extras;

/* The most that model_predict() and any keys' outcomes add to a reply, beside the list of classes. */
size_t model_reply_bytes(const model *m, const batch *b, prediction_extras extras);
/* Adds `labels`, `scores` and so on to a reply. */
bool model_predict(const model *m, const batch *b, prediction_extras extras, workspace *w, fields *reply,
                   fault *f);
/* Call it for a batch that has been predicted, and remembered if it has keys. Says whether a field's alarm
 * began or ended. */
bool model_note_prediction(model *m, const batch *b, workspace *w);
/* Roughly the work that those notes may take, beyond what is in proportion to the batch. */
size_t model_noting_work(const model *m);

/* Fills an empty buffer with a model_alarm for each. */
void model_list_alarms(const model *m, buffer *alarms);

typedef struct {
    size_t most;
    const label *wanted; /* the class that they must speak for, or NULL */
    bool with_names;     /* which hold users' words and categories */
} feature_query;

/* Adds the strongest `features` to a reply. */
bool model_report_features(const model *m, feature_query query, pace *p, fields *out, fault *f);
/* Adds the settings, the counters and the weights that predict. */
bool model_snapshot(const model *m, pace *p, fields *out, fault *f);
/* Roughly the most memory that a snapshot or a whole delta takes while it is made. */
size_t model_snapshot_bytes(const model *m);
/* Adds the settings, the counters and the task's report. Values that users have sent are left
 * out unless it is `with_values`. */
void model_report(const model *m, bool with_values, pace *p, fields *out);

/* Adds what a reader of its weights needs beside them: its named numbers, and whether it is a softmax. */
static inline void model_pack_reading(const model *m, fields *out) {
    usual_numbers_pack(estimator_usual(&m->estimator), out);
    if (predictor_is_softmax(&m->estimator.predictor))
        pack_bool(field(out, "softmax"), true);
}

static inline void model_name_gaps(const model *m, buffer *gaps) {
    profile_name_gaps(m->profile, estimator_usual(&m->estimator), m->settings.features.bits, gaps);
}

/* How the examples of a prediction are read. */
static inline batch_options model_question_options(const model *m, bool named) {
    return (batch_options){&m->settings.features, .named = named, .usual = estimator_usual(&m->estimator)};
}

static inline size_t model_outputs(const model *m) {
    return m->estimator.predictor.outputs;
}

static inline table *model_table(const model *m) {
    return (table *)&m->estimator.predictor.table;
}

static inline const predictor_methods *model_methods(const model *m) {
    return methods_of(&m->estimator.predictor);
}

static inline predictor_sizes model_sizes(const model *m) {
    return sizes_of(&m->estimator.predictor);
}

static inline uint64_t model_examples(const model *m) {
    return m->estimator.examples;
}

static inline history_place model_place(const model *m) {
    return lineage_place(&m->lineage, model_examples(m));
}
