/* What the setting `algorithm` names. Each exports one of these descriptors as algorithm_NAME, and is listed
 * in daemon/meson.build. Help and the checking of settings follow from the descriptor. */
#pragma once

#include "proto/wire/setting.h"

/* What a predictor's scores are to tell. Each task has one of these. */
typedef enum {
    OBJECTIVE_CLASSES, /* whether an example is of each class */
    OBJECTIVE_NUMBERS,
    OBJECTIVE_REWARDS, /* the log-odds of the mean of a target from 0 to 1 */
} objective;

typedef struct algorithm {
    const char *name;
    const char *help;
    /* This descriptor is for classes. These two have the same name, and are NULL if it cannot do that. */
    const struct algorithm *for_numbers;
    const struct algorithm *for_rewards;

    /* Optional: its own settings, which are scalars, and then one with no name. */
    const setting *parameters;
    /* Optional: refuses settings that cannot go together. */
    bool (*check)(double lambda, const double *parameters, fault *f);

    bool gives_probabilities; /* a score is a log-odds */
    bool limits_weights; /* one wild weight would silence it for good, so the model passes on a tamer one */
    bool knows_usual_values; /* its rows are completed as proto/features/usual.h describes */

    const struct predictor_methods *methods; /* see predictor.h */
    const void *rule;                        /* for methods that several algorithms share */
} algorithm;

/* Every algorithm, then NULL. */
extern const algorithm *const algorithms[];

const algorithm *algorithm_find(span name);
/* Its descriptor for that objective, or NULL. */
const algorithm *algorithm_for(const algorithm *a, objective wanted);
void algorithms_pack_names(buffer *out, objective wanted);

size_t algorithm_parameter_count(const algorithm *a);
/* NULL if it has none of that name. */
const setting *algorithm_parameter(const algorithm *a, span name);
/* Its descriptor that has the most parameters. That for numbers has all of those for classes. */
const algorithm *algorithm_fullest(const algorithm *a);
