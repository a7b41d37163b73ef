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
#include "daemon/models/health/scatter.h"
#include "daemon/models/lineage.h"
#include "daemon/models/origin.h"
#include "daemon/models/producers.h"
#include "daemon/models/settings/settings.h"
#include "daemon/tasks/task.h"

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

/* What records up to format 7 had of keys and held rewards, until daemon/migrations takes it. */
typedef struct {
    buffer keys;
    buffer counts;
    buffer held;
    uint64_t held_count;
} former_feedback;

void former_feedback_fini(former_feedback *former);

typedef struct {
    settings settings;
    estimator estimator;
    uint64_t version;
    learning_counts
        learned_here;    /* by this process, under the model's name, whatever was rolled back since */
    buffer notes;        /* a msgpack map that clients keep with the model, or empty */
    bool predates_roles; /* until model_gain_roles() */
    origin origin;
    lineage lineage;
    uint64_t edits; /* counts changes to the classes, the notes, the roles and the origin */
    producers producers;
    uint32_t serial; /* marks its scores in waiting keys. It is 0 until the model has a place, and a new one
                        follows an edit that moves its classes. */
    former_feedback former;
    scatter scatter;
    profile *profile;
    feature_names names;
    shadow_trial trial;
    struct change_log *log; /* hears of each batch that is learned. May be NULL. */
} model;

/* Takes the settings over, even if it fails. */
model *model_create(settings *s, fault *f);
void model_destroy(model *m);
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
/* Lifts the decisions in `live`, if the model's learner cannot have them. */
void model_fit_live(const model *m, live_settings *live);
bool model_would_forget(const model *m, const live_settings *wanted);

/* Works out what `rename` and `remove` in a request come to. With `is_lenient`, it passes over classes that
 * the model lacks. Call class_edit_fini() even if it fails. */
bool model_plan_classes(const model *m, const object *request, bool is_lenient, class_edit *edit, fault *f);
bool class_edit_is_empty(const class_edit *edit, const classes *present);
/* Carries that out, or fails and changes nothing. */
bool model_edit_classes(model *m, class_edit *edit, pace *p, fault *f);
void class_edit_fini(class_edit *edit);

/* These two are for loading. The second is for a model that is whole, with any log replayed: one from before
 * there were roles and max_fed_bytes gets them. */
bool model_set_notes(model *m, const object *notes, resources r, fault *f);
bool model_gain_roles(model *m, fault *f);

/* Says whether that changed it. */
bool model_set_max_fed_bytes(model *m, double bytes);
/* A model that is past the default of that limit when a stream first feeds it, by adoption or from before
 * there was a limit, gets none. */
void model_excuse_its_size(model *m);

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
/* Adds the settings, the counters and the task's report. In these two, values that users have sent are left
 * out unless it is `with_values`. */
void model_report(const model *m, bool with_values, pace *p, fields *out);
/* Adds the task's history, and the latest examples. */
void model_report_history(const model *m, bool with_values, fields *out);

static inline size_t model_columns(const model *m) {
    return estimator_columns(&m->estimator);
}

/* Roughly what its trees take in a checkpoint, and in a whole delta. */
static inline size_t model_stored_tree_bytes(const model *m) {
    return m->estimator.forest ? forest_written_bytes(m->estimator.forest) : 0;
}

static inline size_t model_served_tree_bytes(const model *m) {
    return m->estimator.forest ? forest_served_bytes(m->estimator.forest) : 0;
}

static inline uint64_t model_examples(const model *m) {
    return m->estimator.examples;
}

static inline history_place model_place(const model *m) {
    return lineage_place(&m->lineage, model_examples(m));
}
