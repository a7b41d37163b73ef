/* Making a mirror from a whole delta, and keeping it up by later ones. It knows no task and no predictor. */
#pragma once

#include "proto/tasks/form.h"

mirror *mirror_create(const object *whole, fault *f);
void mirror_destroy(mirror *m);

/* Whether the mirror already holds the version that a delta or a heartbeat names. */
bool mirror_has(const mirror *m, const object *message);
/* Fails, and changes nothing, unless the delta continues from the mirror's version. */
bool mirror_apply(mirror *m, const object *delta, fault *f);
