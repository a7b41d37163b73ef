/* The served model as terms, each a factor times one slot of every feature. A learner that changes all its
 * weights at once only changes a factor, so its deltas stay sparse. docs/protocol.md has the fields. */
#pragma once

#include "daemon/models/model.h"

/* A bit for each slot. */
typedef uint32_t term_set;

/* The slots whose factor is not 0. */
term_set delta_terms(const model *m);
/* Adds the counter, the factors, the terms of the features at `positions`, and any trees' changes. */
bool delta_write(const model *m, term_set terms, const buffer *positions, pace *p, fields *out, fault *f);
/* The same for every feature, with the settings, so that it stands alone. */
bool delta_write_whole(const model *m, term_set terms, pace *p, fields *out, fault *f);
