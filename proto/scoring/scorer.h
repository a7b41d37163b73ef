/* A scorer is the part of a predictor that a replica has too: it keeps a copy of the model up from deltas,
 * and scores rows from it. Its folder has the arithmetic, which the daemon calls on its own memory, so both
 * give the same bits. proto/meson.build lists the scorers. */
#pragma once

#include "proto/features/row.h"
#include "proto/features/settings.h"

/* Models that are not linear publish their deltas here, so that no reader takes them for linear. */
#define NONLINEAR_TOPIC "forest/"

typedef struct {
    size_t outputs;  /* the scores of a row */
    bool is_compact; /* its memory must follow the number of features, and its rows' indices need not rise */
} copy_shape;

typedef struct {
    /* A delta for this scorer has a field of this name, which no setting or task may use. */
    const char *name;
    bool is_linear;
    /* Optional: changes how names become features, or refuses the settings. */
    bool (*fit_features)(feature_settings *s, fault *f);

    size_t copy_bytes;
    /* Takes a whole delta into a zeroed copy, or a later one into that. A failure changes no score. */
    bool (*apply)(void *copy, copy_shape shape, const object *delta, fault *f);
    void (*fini)(void *copy);
    /* Writes a score for each output. False without memory. */
    bool (*score)(const void *copy, const row *x, double *scores);
    /* For a predictor that learns rewards: the weight of one index, in a compact copy. */
    double (*weight)(const void *copy, uint32_t index);
} scorer;

/* Every scorer, then NULL. One that builds on another has that one's field too, and comes before it. */
extern const scorer *const scorers[];

/* Whether a delta stands alone. */
static inline bool delta_is_whole(const object *delta) {
    return object_get(delta, "since") == NULL;
}
