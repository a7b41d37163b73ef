/* The features that moved one score most, by the names that their sender gave them. */
#pragma once

#include "proto/features/features.h"

/* Where an explanation gets the weight of an index. */
typedef struct {
    double (*weight_of)(void *context, uint32_t index);
    void *context;
    /* For a model that is not linear, and otherwise NULL. */
    double (*contribution_of)(void *context, uint32_t index, double value);
} weight_source;

/* Writes a list of up to `most` features of one example. The maker must have kept their names. False without
 * memory. */
bool explain_example(const feature_maker *maker, size_t example, weight_source weights, size_t most,
                     buffer *out);
