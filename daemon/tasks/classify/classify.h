/* The task of naming a class. Two classes share one output of the predictor, and more have one each. This
 * header is for the files of this folder. */
#pragma once

#include "daemon/tasks/classify/cutoff.h"
#include "daemon/tasks/classify/history.h"
#include "daemon/tasks/classify/scatter.h"
#include "daemon/tasks/classify/young.h"
#include "daemon/tasks/task.h"

typedef struct {
    quality quality;
    young_classes young;
    history history;
    cutoff_tracker cutoff;
    scatter scatter;
} classifier;

/* Gives an open model a class and its output, which counts as unused. */
bool classify_add_class(estimator *e, const label *y, resources r, fault *f);
void classify_drop_classes(estimator *e, size_t kept);
/* Tells the predictor which classes young.h holds back now, and returns the first, or SIZE_MAX. */
size_t classify_hold_back(estimator *e);

bool classify_learn(estimator *e, const batch *b, const prediction *served, workspace *w, fault *f);
bool classify_edit_classes(estimator *e, class_edit *edit, pace *p, fault *f);
void classify_report(const estimator *e, fields *out);
void classify_report_history(const estimator *e, bool with_values, fields *out);
recent_figures classify_recent(const estimator *e);
size_t classify_list_alarms(const estimator *e, model_alarm room[MOST_TASK_ALARMS]);
/* Call it when a window of examples has ended, with the last one's number. */
void classify_note_window(estimator *e, uint64_t example);

static inline classifier *classifier_of(const estimator *e) {
    return e->task_state;
}

static inline bool classify_is_open(const estimator *e) {
    return e->settings->classes.kind == CLASSES_OPEN;
}

/* With a memo for each of many classes, few keys would fit. */
static inline size_t classify_memo_bytes(const estimator *e) {
    return e->predictor.is_binary ? methods_of(&e->predictor)->memo_bytes : 0;
}

/* A batch that is ready to be learned: train.c prepares it, and updates.c learns it. */
typedef struct {
    const batch *batch;
    row_set set;     /* the batch's rows, as they are learned */
    const row *rows; /* the same, with positions for indices; then the sample's, if any class rehearses */
    bool has_sample_rows;
    const uint32_t *targets;
    const prediction *served; /* one an example, or NULL */
    size_t known_classes;     /* before the batch */
    buffer *arrivals;         /* see sample.h. They are taken over. */
    double *scores;           /* room for one a class */
    judgement *judgements;    /* room for one an example, or NULL */
    training training;
    uint64_t mistakes;
} training_batch;

/* This cannot fail. Returns the number of mistakes. */
uint64_t updates_run(estimator *e, training_batch t);

/* Whether the class has rows to rehearse, and the predictor can. */
static inline bool class_rehearses(const estimator *e, size_t target) {
    return methods_of(&e->predictor)->teach_class != NULL &&
           young_must_rehearse(&classifier_of(e)->young, target);
}

static inline link_function classify_link(const estimator *e) {
    return link_for(e->predictor.is_binary, predictor_is_softmax(&e->predictor));
}
