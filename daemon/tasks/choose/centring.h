/* Finds the centres of the numeric features that are in many examples, and their radii.
 * proto/scoring/policy/crossing.h says why.
 *
 * A centre is the feature's mean over the examples, counting 0 where it is absent, so it changes what the
 * weights mean but not what they can express. It has a long memory, or it would follow a slow feature, such
 * as the hour, and hide it. A feature is followed from its first value that is not 1, which leaves out words
 * and categories. It is centred while over a fifth of the examples have it, and let go below a tenth.
 *
 * The radius is eight times the mean distance from the centre. A run of values beyond it shows that they are
 * meant, and it then grows to hold them. A long run of values that are tiny beside the centre means a new
 * unit, or a wild first value, and the feature then starts afresh. */
#pragma once

#include "proto/scoring/policy/crossing.h"
#include "proto/wire/pack.h"

/* It is stored as a list of these numbers. */
typedef struct {
    double index;
    double count;    /* of the examples since it has been followed */
    double presence; /* the share of those, but for the first, that had it */
    double mean;
    double deviation; /* the mean distance from that */
    double proven_radius;
    double run; /* of values beyond the radius, or below 0 of tiny ones */
} followed_feature;

/* A zeroed one is ready. */
typedef struct {
    size_t count;
    followed_feature features[MOST_CENTRES]; /* their indices rise */
} centring;

void centring_note(centring *c, const row *x);
void centring_serve(const centring *c, centres *out);
/* It copies only the part that is in use. */
void centring_copy(centring *to, const centring *from);

void centring_write(const centring *c, buffer *out);
bool centring_read(centring *c, const object *stored, unsigned bits, fault *f);
