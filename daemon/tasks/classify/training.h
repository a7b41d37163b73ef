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
    double *judged;           /* the same, for the scores that a forest's linear part is judged by */
    judgement *judgements;    /* room for one an example, or NULL */
    column column;
    uint64_t mistakes;
} training_batch;

/* This cannot fail. Returns the number of mistakes. */
uint64_t training_run(estimator *e, training_batch t);
