/* What a replica gets: the present numbers of some features, or of all. docs/protocol.md has the fields. */
#pragma once

#include "daemon/models/model.h"

/* A delta continues from the one before only while these stay the same. */
term_set delta_terms(const model *m);
/* Adds the counter, and what the task and the predictor serve, for the features at `positions`. */
bool delta_write(const model *m, term_set terms, const buffer *positions, pace *p, fields *out, fault *f);
/* The same for every feature, with the settings, so that it stands alone. */
bool delta_write_whole(const model *m, term_set terms, pace *p, fields *out, fault *f);
/* Call it when the next delta is to hold only what changes from now on. */
void delta_forget_changes(model *m);
