/* A model's ancestry, which tells whether a restore point is an earlier state of this very model.
 *
 * Counts of examples cannot tell that, since after a rollback the same counts come again with other examples.
 * So a model learns on a branch, which has a random number. A rollback or an import starts a new branch, and
 * notes the fork: which branch it left, and after how many examples. */
#pragma once

#include "daemon/base/place.h"

/* Restore points from before more forks than this no longer count as ancestors. */
enum { MAX_FORKS = 16 };

/* How a model came to its present branch. These numbers are stored. */
typedef enum { BY_CREATION, BY_ROLLBACK, BY_IMPORT } arrival;

/* It is stored as a list of these numbers. A zeroed one has yet to begin. */
typedef struct {
    double root; /* the first branch */
    double branch;
    double edition;
    double arrival;
    double is_from_export; /* the root then stands for that file */
    struct {
        double branch;
        double examples;
    } forks[MAX_FORKS]; /* the latest first */
} lineage;

/* The number of a branch or an edition, made of any hash. It survives a trip through a float64. */
static inline uint64_t lineage_number(uint64_t hash) {
    return hash >> 11 | 1;
}

void lineage_begin(lineage *l, uint64_t root, uint64_t branch);
/* These take the examples that the model has learned. */
void lineage_fork(lineage *l, uint64_t examples, uint64_t branch, arrival how);
/* Until it learns on its new branch, a model is still at the place where it forked. */
history_place lineage_place(const lineage *l, uint64_t examples);
bool lineage_descends_from(const lineage *l, uint64_t examples, history_place earlier);
/* Whether it came in that way, and has learned nothing since. */
bool lineage_has_just_arrived(const lineage *l, uint64_t examples, arrival how);
/* Whether the model is still just what an export held. */
bool lineage_is_as_exported(const lineage *l, uint64_t examples);
