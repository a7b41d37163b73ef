/* A task is what a model is for. It reads each example's target, trains the estimator's columns on it, judges
 * the answers, and packs a prediction. Nothing outside its folder asks what kind of model it has. */
#pragma once

#include "daemon/tasks/alarm.h"
#include "daemon/tasks/estimator.h"
#include "daemon/tasks/workspace.h"

#include <math.h>

/* What was asked, and what was served. */
typedef struct {
    row x;
    const double *scores;
    size_t score_count;
    span memo; /* see learner.h */
} prediction;

/* A first score of NaN marks a key that this model did not answer, or not with the classes that it has now.
 */
static inline bool prediction_has_scores(const prediction *p) {
    return p->score_count == 0 || !isnan(p->scores[0]);
}

enum { MOST_TASK_ALARMS = 2 };

/* How a model has done lately, for heartbeats and metrics. A figure that it lacks is NaN. */
typedef struct {
    double error;
    double baseline;
    double log_loss;
    double weighted_log_loss;
    double auc;
    double rmse;
    double baseline_rmse;
    double coverage;
    double mean_reward;
    bool worse_than_baseline;
} recent_figures;

static inline recent_figures no_recent_figures(void) {
    const double none = (double)NAN;
    return (recent_figures){none, none, none, none, none, none, none, none, none};
}

/* How the classes are about to change. */
typedef struct {
    classes after;
    buffer destinations; /* a uint32_t for each present class: its index afterwards, or CLASS_REMOVED */
} class_edit;

#define CLASS_REMOVED UINT32_MAX

struct task {
    /* Makes `task_state` and the first columns. stop() follows, even if this fails. */
    bool (*start)(estimator *e, fault *f);
    void (*stop)(estimator *e);
    size_t (*bytes)(const estimator *e); /* of `task_state` */

    /* Optional: refuses a batch that has a target which could never be learned. */
    bool (*check_targets)(const estimator *e, const batch *b, fault *f);
    /* Learns a whole batch that is not empty, or fails and changes nothing. Unless `served` is NULL, it has a
     * prediction for each example, and the model is judged by those and not by its present scores. */
    bool (*learn)(estimator *e, const batch *b, const prediction *served, workspace *w, fault *f);
    /* For a task whose examples say what someone else served: gives that for a batch from a request, or NULL
     * without memory. */
    const prediction *(*describe_logged)(const batch *b, workspace *w);

    /* Adds `labels`, `scores` and so on to a reply. Leaves the scores and the rows' positions in `w`. */
    bool (*predict)(const estimator *e, const batch *b, size_t top, workspace *w, fields *reply, fault *f);
    /* Which column explains the answer that these scores give. Without it, nothing is explained. */
    size_t (*explained_column)(const double *scores, size_t count);
    serving (*serve)(const estimator *e, size_t column);
    /* Optional: adds what else a replica needs to a delta. */
    void (*write_served)(const estimator *e, fields *delta);
    /* What a keyed prediction keeps beside its scores. The row's indices are positions. */
    size_t (*memo_bytes)(const estimator *e);
    void (*write_memo)(const estimator *e, const row *x, void *memo);

    /* Optional: the factor on the weight of a label whose row has been learned once with another. */
    double (*correction_weight)(const estimator *e, const prediction *served, const label *y);
    /* For a task that has classes: the summed weights of the examples that it has learned of one. */
    double (*class_weight)(const estimator *e, size_t class_index);

    /* Optional: makes ready for live settings that are coming into force, and may move their cutoff. */
    bool (*configure)(estimator *e, live_settings *wanted, fault *f);
    /* Optional: hears that `window` has changed. */
    void (*follow_window)(estimator *e);
    /* For a task that has classes: takes the new ones over, or fails and changes nothing. It does not pause
     * once columns have moved. */
    bool (*edit_classes)(estimator *e, class_edit *edit, pace *p, fault *f);

    /* These add the task's part of `stats`, and of `history`. */
    void (*report)(const estimator *e, fields *out);
    void (*report_history)(const estimator *e, fields *out);
    /* Optional: adds the outcomes of the latest examples to that. */
    void (*report_answers)(const estimator *e, fields *out);
    recent_figures (*recent)(const estimator *e);
    /* Optional. It returns how many it has written. */
    size_t (*list_alarms)(const estimator *e, model_alarm room[MOST_TASK_ALARMS]);

    /* The task's part of a record: first what describes the model, and then what learning changes. Rows that
     * were kept before the model had `since` examples are left out. The first two are optional. */
    void (*write_description)(const estimator *e, fields *record);
    bool (*read_description)(estimator *e, const object *record, resources r, fault *f);
    void (*write_state)(const estimator *e, uint64_t since, fields *record);
    bool (*doubts_error)(const estimator *e); /* optional: whether the error may have begun to rise */
    void (*write_watch)(const estimator *e,
                        fields *record); /* optional: what only alarms need, which an export lacks */
    bool (*read_state)(estimator *e, const object *record, uint64_t format, fault *f);
};

extern const task task_classify, task_regress, task_choose;

static inline size_t task_list_alarms(const estimator *e, model_alarm room[MOST_TASK_ALARMS]) {
    return e->task->list_alarms ? e->task->list_alarms(e, room) : 0;
}
