/* How often the rows of each class got each answer. Classes are named by their `place` among the labels. */
#pragma once

#include "proto/base/dict.h"
#include "proto/scoring/metrics.h"

/* In place of a predicted class, for a row whose label came back nil. */
#define ABSTAINED SIZE_MAX

/* A zeroed one is empty. */
typedef struct {
    dict pairs; /* a true and a predicted class, to their count */
    double rows;
    double right;
    double abstained;
} confusion;

/* False without memory. */
bool confusion_add(confusion *c, size_t actual, size_t predicted);
void confusion_fini(confusion *c);

double confusion_count(const confusion *c, size_t actual, size_t predicted);
/* The rows that were abstained on are among the actual ones. */
class_counts confusion_of_class(const confusion *c, size_t place);
