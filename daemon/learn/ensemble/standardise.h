/* Turns a row's values into standardised ones, a vector of features at a time, and updates their moments. */
#pragma once

#include "daemon/learn/ensemble/delay.h"

enum { STRIP = 8, STRIP_FEATURES = STRIP * LANES };

/* For each feature of the row. The arrays are filled up to whole lanes, with a z of 0. */
typedef struct {
    double *centre;     /* μ */
    double *distance;   /* x − μ, with x as it is learned */
    double *z;          /* (x − μ) / v */
    double *energy;     /* H */
    double *z_per_root; /* z / √(H + 0.1) */
} standardised;

INLINE size_t whole_lanes(size_t count) {
    return (count + LANES - 1) / LANES * LANES;
}

/* The bias makes up for the part of the weights that goes. */
INLINE void shrink_weights(state *s, feature *f, double kept, double old_centre) {
    EACH_LANES (k) {
        LANES_AT(s->biases, k) += (1 - kept) * old_centre * LANES_AT(f->weights, k);
        LANES_AT(f->weights, k) *= kept;
    }
    if (kept == 0)
        delay_end_period(s);
}

/* A vector of features on their way through standardise_strip(). */
typedef struct {
    moments moments;
    observation seen;
    lanes given; /* the values as they came */
    stored_moments *stored[LANES];
} __attribute__((aligned(sizeof(lanes)))) bundle;

/* Any lanes past the row's end work on `spare`. */
INLINE void gather(ensemble e, const row *x, size_t first, stored_moments *spare, bundle *b) {
    b->given = ALL_LANES(1);
    if (first + LANES <= x->count) {
        for (size_t j = 0; j < LANES; j++)
            b->stored[j] = &feature_at(e, x, first + j)->moments;
        if (x->values != NULL)
            b->given = WIDENED(*(const unaligned_floats *)&x->values[first]);
        return;
    }
    size_t last = x->count - 1;
    for (size_t j = 0; j < LANES; j++)
        b->stored[j] = first + j <= last ? &feature_at(e, x, first + j)->moments : spare;
    if (x->values != NULL)
        b->given = LAST_VALUES(x->values + first, last - first);
}

INLINE void write_standardised(bundle *b, double error, standardised out, size_t first) {
    lanes distance = b->seen.value - b->seen.scale.centre;
    lanes z = distance / b->seen.scale.variance;
    b->moments.energy += error * z * distance;
    LANES_AT(out.centre, first) = b->seen.scale.centre;
    LANES_AT(out.distance, first) = distance;
    LANES_AT(out.z, first) = z;
    LANES_AT(out.energy, first) = b->moments.energy;
}

/* Takes up to STRIP bundles from the feature `first` on. Each stage has a loop of its own: together they
 * make a chain of arithmetic too long for the processor to overlap with the next bundle's. */
INLINE bool standardise_strip(ensemble e, const row *x, size_t first, double error, standardised out) {
    bundle all[STRIP];
    size_t features = size_min(STRIP_FEATURES, x->count - first);
    size_t count = whole_lanes(features) / LANES;
    stored_moments spare = {0};
    uint32_t now = short_count(e.state);
    for (size_t n = 0; n < count; n++) {
        lanes absence;
        gather(e, x, first + n * LANES, &spare, &all[n]);
        moments_load(all[n].stored, now, &all[n].moments, &absence);
        moments_count(&all[n].moments, &all[n].given, &absence, &all[n].seen);
    }
    for (size_t n = 0; n < count; n++)
        moments_meet(&all[n].moments, &all[n].seen, e.state->t);
    for (size_t n = 0; n < count; n++)
        moments_add(&all[n].moments, &all[n].seen);
    truths changed = {0};
    for (size_t n = 0; n < count; n++) {
        write_standardised(&all[n], error, out, first + n * LANES);
        changed |= (all[n].seen.value != all[n].given) | (all[n].seen.kept != 1);
    }
    for (size_t n = 0; n < count; n++) {
        lanes energy = all[n].moments.energy + FIRST_ENERGY;
        LANES_AT(out.z_per_root, first + n * LANES) = LANES_AT(out.z, first + n * LANES) / ROOTS(energy);
        moments_store(&all[n].moments, now, all[n].stored);
    }
    if (!ANY(changed))
        return false;
    for (size_t i = 0; i < features; i++) {
        const observation *seen = &all[i / LANES].seen;
        shrink_weights(e.state, feature_at(e, x, first + i), seen->kept[i % LANES],
                       seen->old_centre[i % LANES]);
    }
    return true;
}

/* `error` is the members' squared error, times the example's weight. Says whether it tamed a value or shrank
 * a weight, which outdates the scores. */
INLINE bool standardise(ensemble e, const row *x, double error, standardised out) {
    bool outdated = false;
    for (size_t first = 0; first < x->count; first += STRIP_FEATURES)
        outdated |= standardise_strip(e, x, first, error, out);
    for (size_t i = x->count; i % LANES != 0; i++)
        out.z[i] = out.z_per_root[i] = 0;
    return outdated;
}
