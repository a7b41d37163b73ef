/* What a model's named fields are like, from a sample of the rows that it learns and predicts. It has no
 * bearing on what the model learns.
 *
 * Predictions add to it, and two threads may answer those at once. So it has a lock of its own, and any
 * thread that may read the model may call these. */
#pragma once

#include "daemon/models/health/field.h"
#include "daemon/tasks/estimator.h"
#include "daemon/tasks/workspace.h"

#include <pthread.h>
#include <stdatomic.h>

enum { MAX_PROFILED_FIELDS = 256 };

/* It is stored as a list of these numbers. */
typedef struct {
    double sampled[ROW_SOURCES];
    double has_overflowed; /* 1 once a field has found no room, after which one that arrives may not be new */
} profile_counts;

typedef struct {
    pthread_mutex_t lock;
    buffer fields; /* of profiled_field */
    profile_counts counts;
    size_t close_looks[ROW_SOURCES];    /* samples that are still to be taken at short gaps */
    size_t owed_looks[ROW_SOURCES];     /* those that have been, less the usual samples since */
    size_t unwritten;                   /* samples since it was last recorded */
    bool alarms_are_unwritten;          /* or the date that one would have */
    atomic_size_t to_skip[ROW_SOURCES]; /* rows before the next sample */
    atomic_size_t unpredicted;          /* rows to learn since a row was last predicted */
    atomic_size_t bytes;
} profile;

/* NULL without memory. */
profile *profile_create(void);
void profile_destroy(profile *p);

/* A batch that has been read, and that the model has yet to learn. */
typedef struct {
    const batch *batch;
    const estimator *estimator;
    row_source source;
    bool is_being_learned; /* now, and not once its labels come */
} profiled_batch;

/* Says whether an alarm began or ended. Without memory it merely sees less. */
bool profile_note_batch(profile *p, const profiled_batch *b, workspace *w);

/* For a profile that passes to a model with another count of examples. */
void profile_recount(profile *p, uint64_t examples_before, uint64_t examples);

/* Appends a model_alarm for each. */
void profile_list_alarms(profile *p, buffer *alarms);
/* Writes the map `fields` of `stats`. A field's least and greatest numbers are users' own values. */
void profile_report(profile *p, bool with_ranges, buffer *out);

/* Appends a named_gap for each of the numbers whose gaps have a feature. */
void profile_name_gaps(profile *p, usual_numbers numbers, unsigned bits, buffer *gaps);

/* Whether it has alarms that no record holds. */
bool profile_wants_record(profile *p);
typedef enum { WRITE_IF_DUE, WRITE_IF_CHANGED, WRITE_ALWAYS } profile_writing;
void profile_write(profile *p, profile_writing when, fields *record);
bool profile_apply(profile *p, const object *record, fault *f);

/* For the files of this folder, with the lock held. The first gives NULL without memory. */
profiled_field *profile_add_field(profile *p, uint64_t hash, span name);

static inline size_t profile_field_count(const profile *p) {
    return BUFFER_COUNT(&p->fields, profiled_field);
}

static inline profiled_field *profile_field_at(const profile *p, size_t index) {
    return &BUFFER_ITEMS(&p->fields, profiled_field)[index];
}
