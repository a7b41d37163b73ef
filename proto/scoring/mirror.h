/* A copy of a served model, made from a whole delta and kept up by later ones. It knows no learner. */
#pragma once

#include "proto/examples/classes.h"
#include "proto/features/row.h"
#include "proto/features/settings.h"
#include "proto/scoring/decision.h"
#include "proto/scoring/linear/copied_values.h"
#include "proto/scoring/linear/scorer.h"
#include "proto/scoring/policy/policy.h"
#include "proto/scoring/trees/copied_trees.h"
#include "proto/scoring/values.h"

typedef struct {
    uint64_t epoch;
    uint64_t version;
    uint64_t examples;
    feature_settings features;
    classes classes;
    bool gives_probabilities;
    decision decision;
    value_limits limits; /* if it predicts numbers */
    policy policy;       /* if it chooses */

    size_t columns;
    size_t terms;
    uint64_t term_names; /* a bit for each */
    summation order;
    buffer formulas;     /* for each column: its bias, its divisor and its terms */
    copied_values copy;  /* of each feature, by column and then by term */
    copied_trees *trees; /* NULL unless it is a forest */
} mirror;

/* Whether a delta stands alone. */
static inline bool delta_is_whole(const object *delta) {
    return object_get(delta, "since") == NULL;
}

mirror *mirror_create(const object *whole, fault *f);
void mirror_destroy(mirror *m);
/* Whether the mirror already holds the version that a delta or a heartbeat names. */
bool mirror_has(const mirror *m, const object *message);
/* Fails, and changes nothing, unless the delta continues from the mirror's version. */
bool mirror_apply(mirror *m, const object *delta, fault *f);
/* Writes one score for each column, or the predicted number. The row's indices must rise. False without
 * memory. */
bool mirror_score(const mirror *m, row x, double *scores);
/* For a mirror that chooses: fills an appraisal for each action of the batch's one offer. */
bool mirror_appraise(const mirror *m, const batch *b, appraisal *out, fault *f);
