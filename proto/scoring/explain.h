/* The features that moved one score most, by the names that their sender gave them. */
#pragma once

#include "proto/features/features.h"

/* The feature that a gap in a named number adds. */
typedef struct {
    uint32_t index;
    char name[80]; /* empty if the number's is not known */
} named_gap;

/* What is asked for. The maker must have kept the features' names. */
typedef struct {
    const feature_maker *maker;
    size_t example;
    size_t most; /* features */
    buffer *out;
    const buffer *gaps; /* of named_gap: all that the model has */
    const row *scored;  /* the example's row, as it was completed */
} explanation;

/* Where an explanation learns how much of a score each feature accounts for. */
typedef struct {
    /* Gives a linear model's weight, or else the whole contribution of that value. */
    double (*ask)(const void *context, uint32_t index, double value);
    /* For a linear model alone: the value from which it measures a feature that is not a usual_number. */
    double (*usual)(const void *context, uint32_t index);
    const void *context;
} weight_source;

/* Writes the list. False without memory. */
bool explain_example(explanation wanted, weight_source weights);

/* How many features of the example have to be weighed. */
static inline size_t explained_features(const feature_maker *maker, size_t example) {
    const size_t *ends = BUFFER_ITEMS(&maker->named_ends, size_t);
    return ends[example] - (example > 0 ? ends[example - 1] : 0);
}
