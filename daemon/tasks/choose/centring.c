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
#include "daemon/tasks/choose/choose.h"

#include "daemon/tasks/sums.h"

#define FEWEST_EXAMPLES 4.0
#define SETTLED_EXAMPLES 8.0
#define LEAST_PRESENCE 0.1
#define CENTRED_PRESENCE 0.2 /* from here the centre grows to the whole mean, so that it never jumps */
#define FULL_PRESENCE 0.3
#define RADIUS_DEVIATIONS 8.0
#define LARGE_RUN 8.0
#define TINY_SHARE 0.03 /* of the mean */

static double radius_of(const followed_feature *f) {
    if (f->count < SETTLED_EXAMPLES || !(f->deviation > 0))
        return (double)FLT_MAX;
    return fmax(RADIUS_DEVIATIONS * f->deviation, f->proven_radius);
}

static void follow_run(followed_feature *f, double value) {
    double distance = fabs(value - f->mean);
    if (distance > radius_of(f))
        f->run = fmax(f->run, 0) + 1;
    else if (fabs(value) < TINY_SHARE * fabs(f->mean))
        f->run = fmin(f->run, 0) - 1;
    else
        f->run = 0;
    if (f->run >= LARGE_RUN)
        f->proven_radius = 2 * distance;
    if (-f->run >= small_run_length(f->count))
        *f = (followed_feature){f->index};
}

static void update(followed_feature *f, double value) {
    if (value != 0)
        follow_run(f, value);
    double distance = clamp(value - f->mean, -radius_of(f), radius_of(f));
    f->count += 1;
    f->mean += distance / f->count;
    if (f->count == 1)
        return;
    f->presence += ((value != 0) - f->presence) / f->count;
    f->deviation += (fabs(distance) - f->deviation) / f->count;
}

void centring_note(centring *c, const row *x) {
    followed_feature kept[MOST_CENTRES];
    size_t count = 0;
    size_t room = MOST_CENTRES - c->count;
    for (size_t i = 0, k = 0; i < x->count || k < c->count;) {
        double own = i < x->count ? (double)x->indices[i] : (double)INFINITY;
        bool is_followed = k < c->count && c->features[k].index <= own;
        followed_feature f = is_followed ? c->features[k++] : (followed_feature){own};
        double value = f.index == own ? (double)x->values[i++] : 0;
        if (!is_followed && (value == 1 || room == 0))
            continue;
        room -= !is_followed;
        update(&f, value);
        if (f.count <= SETTLED_EXAMPLES || f.presence >= LEAST_PRESENCE)
            kept[count++] = f;
    }
    c->count = count;
    memcpy(c->features, kept, count * sizeof *kept);
}

void centring_serve(const centring *c, centres *out) {
    out->count = 0;
    for (const followed_feature *f = c->features; f < c->features + c->count; f++) {
        double share = clamp((f->presence - CENTRED_PRESENCE) / (FULL_PRESENCE - CENTRED_PRESENCE), 0, 1);
        float centre = f->count >= FEWEST_EXAMPLES ? narrowed(share * f->mean) : 0;
        out->indices[out->count] = (uint32_t)f->index;
        out->values[out->count] = centre;
        out->radii[out->count] = narrowed(radius_of(f) + (1 - share) * fabs(f->mean));
        out->count += centre != 0;
    }
}

void centring_copy(centring *to, const centring *from) {
    to->count = from->count;
    memcpy(to->features, from->features, from->count * sizeof *from->features);
}

void centring_write(const centring *c, buffer *out) {
    sums_write(c->features, c->count * sizeof *c->features, out);
}

bool centring_read(centring *c, const object *stored, unsigned bits, fault *f) {
    if (!read_type(stored, "centring", MSGPACK_OBJECT_ARRAY, f))
        return false;
    c->count = size_min(stored->via.array.size * sizeof(double) / sizeof *c->features, MOST_CENTRES);
    if (!sums_read(stored, "centring", -LARGEST_SUM, c->features, c->count * sizeof *c->features, f))
        return false;
    double least_index = 0;
    for (const followed_feature *own = c->features; own < c->features + c->count; own++) {
        bool is_index = own->index >= least_index && own->index < band_index(BAND_ID, bits, 0);
        if (!is_index || own->index != trunc(own->index) || own->count < 0)
            return refuse(f, "centring has a damaged feature");
        least_index = own->index + 1;
    }
    return true;
}
