/* A task is what a model is for. It turns each example's target into something for the predictor to learn,
 * judges the answers, and packs a prediction. Each exports one descriptor, task_NAME, and is listed in
 * proto/meson.build. Nothing outside its folder names it. */
#pragma once

#include "daemon/tasks/estimator.h"
#include "daemon/tasks/workspace.h"
#include "proto/tasks/form.h"

/* What was asked, and what was served. */
typedef struct {
    row x;
    const double *scores;
    size_t score_count;
    span memo; /* what write_memo() noted */
} prediction;

/* A first score of NaN marks a key that this model did not answer, or not with its present classes. */
static inline bool prediction_has_scores(const prediction *p) {
    return p->score_count == 0 || !isnan(p->scores[0]);
}

enum { MOST_TASK_ALARMS = 2, MOST_TASK_FIGURES = 5 };

typedef struct {
    const char *name;   /* in a heartbeat */
    const char *metric; /* for Prometheus */
    const char *help;
} figure_names;

/* How a model has done lately. A zeroed one says nothing. */
typedef struct {
    const task *task;
    double values[MOST_TASK_FIGURES]; /* of the task's `figures`; NaN for one that is not known */
    bool worse_than_baseline;
} recent_figures;

/* How the classes are about to change. */
typedef struct {
    classes after;
    buffer destinations; /* a uint32_t for each present class: its index afterwards, or CLASS_REMOVED */
} class_edit;

#define CLASS_REMOVED UINT32_MAX

/* For a task whose examples offer actions, of which one is taken. */
typedef struct {
    /* Draws the action of the batch's one offer, and ranks them all. */
    bool (*draw)(const estimator *e, batch *b, workspace *w, uint16_t *ranking, fault *f);
    /* What a key keeps of that draw: the row and the memo, which lie in `w`. */
    bool (*describe_drawn)(const estimator *e, const batch *b, workspace *w, prediction *out, fault *f);
    double (*probability_in)(span memo);
    /* What someone else served, for each example of a request. NULL without memory. */
    const prediction *(*describe_logged)(const batch *b, workspace *w);
    /* Adds to `stats`, given how many draws still wait for their rewards and how many were never learned. */
    void (*report_estimates)(const estimator *e, size_t waiting, uint64_t unlearned, fields *out);
    /* Whether the weight at that index is only a count. */
    bool (*is_counter)(const estimator *e, uint32_t index);
} offer_methods;

struct task {
    const task_form *form;
    objective objective;
    const char *ability; /* for messages, after a list of algorithms */
    /* Its settings, and then NULL. A model of another task lacks those that its own task does not list. */
    const setting *settings[MOST_TASK_SETTINGS + 1];
    const setting *silence;         /* the one of them that is learned for a key which gets no label */
    const char *const *record_keys; /* all that it writes, and then NULL */
    figure_names figures[MOST_TASK_FIGURES + 1];
    const offer_methods *offers; /* or NULL */

    size_t state_bytes; /* of `task_state`, which is zeroed at first */
    /* Optional. stop() follows, even if this fails. */
    bool (*start)(estimator *e, fault *f);
    void (*stop)(estimator *e);
    size_t (*bytes)(const estimator *e); /* that `task_state` points to */

    /* Optional: refuses a target that could never be learned. */
    bool (*check_target)(const classes *known, const label *y, fault *f);
    /* Learns a whole batch that is not empty, or fails and changes nothing. Unless `served` is NULL, it has a
     * prediction for each example, and the model is judged by those and not by its present scores. */
    bool (*learn)(estimator *e, const batch *b, const prediction *served, workspace *w, fault *f);
    /* Adds its answers to a reply. Leaves the scores and the rows' positions in `w`. */
    bool (*predict)(const estimator *e, const batch *b, size_t top, workspace *w, fields *reply, fault *f);
    /* The most that this adds, beside any list of classes. */
    size_t (*reply_bytes)(const estimator *e, const batch *b, size_t top);
    /* Optional: adds what else a replica needs to a delta. */
    void (*write_served)(const estimator *e, fields *delta);

    /* What a keyed prediction keeps beside its scores. */
    size_t (*memo_bytes)(const estimator *e);
    void (*write_memo)(const estimator *e, const row *positions, void *memo);
    /* Optional: sees a request whose rows will be learned when their labels come. */
    void (*note_keyed)(estimator *e, const batch *b);
    /* Optional: the factor on the weight of a label whose row has been learned once with another. */
    double (*correction_weight)(const estimator *e, const prediction *served, const label *y);

    /* Optional: makes ready for live settings that are coming into force, and may move their cutoff. */
    bool (*configure)(estimator *e, live_settings *wanted, fault *f);
    /* Optional: hears that `window` has changed. */
    void (*follow_window)(estimator *e);
    /* For a task that has classes: the summed weights of the examples that it has learned of one. */
    double (*class_weight)(const estimator *e, size_t class_index);
    /* For such a task: takes the new classes over, or fails and changes nothing. */
    bool (*edit_classes)(estimator *e, class_edit *edit, pace *p, fault *f);

    /* These add the task's part of `stats`, and of `history`. Only `with_values` may it show examples. */
    void (*report)(const estimator *e, fields *out);
    void (*report_history)(const estimator *e, bool with_values, fields *out);
    recent_figures (*recent)(const estimator *e);
    /* Optional. It returns how many it has written. */
    size_t (*list_alarms)(const estimator *e, model_alarm room[MOST_TASK_ALARMS]);

    /* The task's part of a record: first what describes the model, and then what learning changes. Rows that
     * were kept before the model had `since` examples are left out. The first two are optional. */
    void (*write_description)(const estimator *e, fields *record);
    bool (*read_description)(estimator *e, const object *record, resources r, fault *f);
    void (*write_state)(const estimator *e, uint64_t since, fields *record);
    bool (*read_state)(estimator *e, const object *record, fault *f);
};

/* In the order of setting_task's words, and then NULL. */
extern const task *const tasks[];

bool task_has_setting(const task *t, const setting *which);
/* Whether a model with these settings could ever learn that target. */
bool task_check_target(const settings *s, const label *y, fault *f);

/* Starts the predictor and the task of a zeroed estimator. Call estimator_fini() even if it fails. */
bool estimator_init(estimator *e, settings *s, fault *f);
void estimator_fini(estimator *e);
size_t estimator_bytes(const estimator *e);

static inline size_t estimator_task_bytes(const estimator *e) {
    return e->task->state_bytes + e->task->bytes(e);
}

static inline size_t task_list_alarms(const estimator *e, model_alarm room[MOST_TASK_ALARMS]) {
    return e->task->list_alarms ? e->task->list_alarms(e, room) : 0;
}

/* Call it before every batch is learned. It refuses rows that would make a model of so many `outputs` grow
 * past the workspace's `most_model_bytes`. */
bool size_limit_check(estimator *e, row_set rows, size_t outputs, const workspace *w, fault *f);
bool size_limit_is_passed(const estimator *e, size_t limit_bytes);
