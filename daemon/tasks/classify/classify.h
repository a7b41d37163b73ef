/* The task of naming a class. Two classes share one score column. More have one each, which learns its class
 * against the rest. This header is for the files of this folder. */
#pragma once

#include "daemon/tasks/classify/cutoff.h"
#include "daemon/tasks/classify/history.h"
#include "daemon/tasks/classify/young.h"
#include "daemon/tasks/drift.h"
#include "daemon/tasks/task.h"

typedef struct {
    quality quality;
    young_classes young;
    history history;
    cutoff_tracker cutoff;
    drift drift;
} classifier;

/* Gives an open model a class and its column, which counts as unused. */
bool classify_add_class(estimator *e, const label *y, resources r, fault *f);
void classify_drop_classes(estimator *e, size_t kept);

bool classify_learn(estimator *e, const batch *b, const prediction *served, workspace *w, fault *f);
bool classify_edit_classes(estimator *e, class_edit *edit, pace *p, fault *f);
void classify_report(const estimator *e, fields *out);
void classify_report_history(const estimator *e, fields *out);
recent_figures classify_recent(const estimator *e);
size_t classify_list_alarms(const estimator *e, model_alarm room[MOST_TASK_ALARMS]);
/* Call it when a window of examples has ended, with the last one's number. */
void classify_note_window(estimator *e, uint64_t example);

static inline classifier *classifier_of(const estimator *e) {
    return e->task_state;
}

static inline bool classify_is_open(const estimator *e) {
    return e->classes->kind == CLASSES_OPEN;
}

static inline bool classify_holds_back(const estimator *e, size_t class_index) {
    return young_is_held(&classifier_of(e)->young, &classifier_of(e)->quality, class_index);
}

/* With a memo for each of many classes, few keys would fit. */
static inline size_t classify_memo_bytes(const estimator *e) {
    return classifier_of(e)->quality.binary ? e->learner->memo_bytes : 0;
}
