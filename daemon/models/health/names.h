/* The names of a model's strongest features, which its rows have lost. names.c says which are kept. They have
 * no bearing on what the model learns. */
#pragma once

#include "daemon/tasks/estimator.h"
#include "daemon/tasks/workspace.h"

enum { MAX_FEATURE_NAMES = 8192 };

/* A zeroed table is empty. */
typedef struct {
    buffer entries;     /* end to end, as they are stored */
    hash_table offsets; /* in `entries`, by index */
    size_t count;
    bool is_selective;     /* it has been full */
    double least_strength; /* that a feature must then pass */
    uint64_t rows;         /* that it has been offered */
    uint64_t reviewed_rows;
    size_t to_skip;
    size_t written_bytes; /* of `entries`, that a record holds */
    bool is_rewritten;    /* the next record must hold them all */
} feature_names;

/* Empty if the index has no name. */
span names_find(const feature_names *n, uint32_t index);
/* Roughly the work that the next batch may bring, beyond what is in proportion to it. */
size_t names_work(const feature_names *n, const estimator *e);
/* For a batch that has been read, and then learned or remembered. Without memory it merely keeps less. */
void names_note_batch(feature_names *n, const estimator *e, const batch *b, workspace *w);

size_t names_bytes(const feature_names *n);
void names_fini(feature_names *n);

/* Adds to a record the names that came since the last call, or all of them. */
void names_write(feature_names *n, bool all, fields *record);
/* Adds all of them, for a record that is not one of the model's own chain. */
void names_write_copy(const feature_names *n, fields *record);
bool names_apply(feature_names *n, const object *record, fault *f);
