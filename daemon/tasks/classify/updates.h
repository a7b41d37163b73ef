/* A batch that is ready to be learned: train.c prepares it, and updates.c learns it. */
#pragma once

#include "daemon/tasks/classify/classify.h"

typedef struct {
    const batch *batch;
    const row *rows; /* the batch's, with positions for indices; then the sample's, if any class rehearses */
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
    return methods_of(&e->predictor)->rehearse != NULL &&
           young_must_rehearse(&classifier_of(e)->young, target);
}
