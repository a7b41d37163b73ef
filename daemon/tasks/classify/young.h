/* How a class that an open model meets late earns its predictions.
 *
 * Its output starts with one example, a positive, and so would score every row above the other outputs, which
 * have learned to say no. Two rules prevent that, under every learner:
 *
 * - A class with very few examples is held back, since its label may be a slip. It is never predicted, and
 *   its examples teach no other class.
 * - A late class catches up on the negatives that it missed. With each example of its own, it rehearses some
 *   rows of other classes from the model's sample: many at first, and then a few, in case its examples come
 *   in a long run. It too is held back until it has met enough negatives, rehearsed or real, since the sample
 *   may have none to give. */
#pragma once

#include "daemon/tasks/classify/quality.h"
#include "daemon/tasks/classify/sample.h"

/* What a late class has left to do. It is stored as it lies in memory. */
typedef struct {
    uint32_t rehearsals;
    uint32_t negatives_needed; /* before it is predicted */
} backlog;

/* A zeroed one, which is all that a model with listed classes has, holds nothing back. */
typedef struct {
    uint64_t examples_needed; /* a class with fewer is held back */
    buffer backlogs;          /* one for each class */
    sample sample;
} young_classes;

/* Notes that a class came after so many examples of others. */
void young_note_birth(young_classes *y, size_t target, uint64_t earlier_examples);
/* Notes how many examples and classes the model now has. */
void young_note_size(young_classes *y, uint64_t examples, size_t classes);

enum { REHEARSED_AT_ONCE = 128 };

/* Writes the slots of the sampled rows that the class is to rehearse now, and returns how many. */
size_t young_take_rehearsal(young_classes *y, const quality *q, size_t target,
                            size_t slots[REHEARSED_AT_ONCE]);

/* Adds to a record all but the sampled rows from before example number `sample_since`. */
void young_write(const young_classes *y, uint64_t sample_since, fields *record);
bool young_apply(young_classes *y, const object *record, fault *f);

static inline double class_examples(const quality *q, size_t target) {
    return counter_since(&quality_tally(q, false)->classes[target].actual, EARLIER);
}

static inline backlog *backlog_of(const young_classes *y, size_t target) {
    return &BUFFER_ITEMS(&y->backlogs, backlog)[target];
}

static inline bool young_is_held(const young_classes *y, const quality *q, size_t target) {
    return class_examples(q, target) < (double)y->examples_needed ||
           backlog_of(y, target)->negatives_needed > 0;
}

static inline bool young_must_rehearse(const young_classes *y, size_t target) {
    return backlog_of(y, target)->rehearsals > 0;
}

/* Notes that the first so many classes, but for `target`, have learned its example as a negative. */
static inline void young_note_negative(young_classes *y, size_t target, size_t classes) {
    for (size_t k = 0; k < classes; k++)
        backlog_of(y, k)->negatives_needed -= k != target && backlog_of(y, k)->negatives_needed > 0;
}
