/* How a class that an open model meets late earns its predictions.
 *
 * Its column starts with one example, a positive, and so would score every row above the other columns, which
 * have learned to say no. Two rules prevent that, under every learner:
 *
 * - A class with very few examples is held back, since its label may be a slip. It is never predicted, and
 *   its examples teach no other class.
 * - A late class catches up on the negatives that it missed. With each example of its own, it rehearses some
 *   rows of other classes from the model's sample. */
#pragma once

#include "daemon/models/quality.h"
#include "daemon/models/sample.h"

/* A zeroed one, which is all that a model with listed classes has, holds nothing back. */
typedef struct {
    uint64_t examples_needed; /* a class with fewer is held back */
    buffer rehearsals;        /* a uint32_t for each class: the negatives that it has yet to rehearse */
    sample sample;
} young_classes;

/* Gives the next class its place, with nothing to rehearse. False without memory. */
bool young_add_class(young_classes *y);
void young_drop_classes(young_classes *y, size_t kept);
size_t young_bytes(const young_classes *y);
void young_fini(young_classes *y);

/* Notes that a class came after so many examples of others. */
void young_note_birth(young_classes *y, size_t target, uint64_t earlier_examples);
/* Notes how many examples and classes the model now has. */
void young_note_size(young_classes *y, uint64_t examples, size_t classes);

enum { REHEARSED_AT_ONCE = 128 };

/* Writes the slots of the sampled rows that the class is to rehearse now, and returns how many. */
size_t young_take_rehearsal(young_classes *y, size_t target, size_t slots[REHEARSED_AT_ONCE]);

/* Adds to a record all but the sampled rows from before example number `sample_since`. */
void young_write(const young_classes *y, uint64_t sample_since, fields *record);
bool young_apply(young_classes *y, const object *record, fault *f);

static inline double class_examples(const quality *q, size_t target) {
    return counter_since(&quality_tally(q, false)->classes[target].actual, EARLIER);
}

static inline bool young_is_held(const young_classes *y, const quality *q, size_t target) {
    return y->examples_needed > 0 && class_examples(q, target) < (double)y->examples_needed;
}

static inline bool young_must_rehearse(const young_classes *y, size_t target) {
    return BUFFER_ITEMS(&y->rehearsals, uint32_t)[target] > 0;
}
