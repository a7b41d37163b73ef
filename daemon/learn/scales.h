/* What auto keeps of each feature, and how it follows the features' centres and scales, four at a time. */
#pragma once

#include "daemon/learn/contest.h"
#include "daemon/learn/learner.h"

enum { SIZES = 4, ADAPTIVE = 0, ANNEALED = SIZES, STEADY = 2 * SIZES };
enum { WILDEST = 30 }; /* times a feature's root mean square */

/* A number for each member of one family. */
typedef double lanes __attribute__((vector_size(SIZES * sizeof(double)), aligned(sizeof(double)), may_alias));
typedef float narrow_lanes __attribute__((vector_size(SIZES * sizeof(float))));
#define FAMILY(members, first) (*(lanes *)&(members)[first])

/* Two cache lines. The moments are of the values that are not zero. */
typedef struct {
    double weights[MEMBERS];
    lanes moments; /* count, mean, spread (the sum of squared distances from the mean), and H */
} feature;

enum { SLOTS = sizeof(feature) / sizeof(double) };

typedef struct {
    double t;
    double nonzeros; /* with one for the bias of each example */
    double bias_energy;
    double biases[MEMBERS];
    contest contest;
} state;

/* Four features of a row side by side, so that their divisions share an instruction. The directions lack the
 * factors that are the same for all features. */
typedef struct {
    lanes value; /* as it is learned; 0 in the lanes that only fill up a row's last four */
    lanes moments[SIZES];
    lanes centre;
    lanes variance;
    lanes square;
    lanes plain;
    lanes adaptive;
    union {
        struct { /* from observe_four() to rescale_four() */
            lanes per_count;
            lanes old_spread;
            lanes old_squares;
        };
        lanes annealed[SIZES]; /* of each feature, for the four members */
    };
} directions;

/* What one example's update adds up. */
typedef struct {
    double *scores;
    double per_t;
    double energy;
    lanes priors;         /* D / η */
    lanes adaptive_reach; /* these three are q, likewise without the common factors */
    lanes annealed_reach;
    lanes steady_reach;
    lanes drag; /* how far the adaptive direction moves the score at the centre */
} lesson;

INLINE feature *feature_at(const column *c, const row *x, size_t i) {
    return (feature *)c->cells + row_index(x, i);
}

/* A weight that was learned while its feature seemed small would swamp the score, so it shrinks in step. */
INLINE void shrink(feature *f, state *s, lesson *l, size_t family, double factor, double x, double centre) {
    lanes change = FAMILY(f->weights, family) * (factor - 1);
    FAMILY(f->weights, family) *= factor;
    FAMILY(s->biases, family) -= change * centre;
    FAMILY(l->scores, family) += change * (x - centre);
}

typedef int64_t tests __attribute__((vector_size(sizeof(lanes))));
#define HALVES(t) (__builtin_shufflevector(t, t, 0, 1) | __builtin_shufflevector(t, t, 2, 3))
#define ANY(t) ((HALVES(t)[0] | HALVES(t)[1]) != 0)
#define SUM(v) (((v)[0] + (v)[2]) + ((v)[1] + (v)[3]))

enum { COUNT, MEAN, SPREAD, ENERGY };

INLINE void transpose(const lanes *a, const lanes *b, const lanes *c, const lanes *d, lanes out[SIZES]) {
    lanes even_ab = __builtin_shufflevector(*a, *b, 0, 4, 2, 6);
    lanes odd_ab = __builtin_shufflevector(*a, *b, 1, 5, 3, 7);
    lanes even_cd = __builtin_shufflevector(*c, *d, 0, 4, 2, 6);
    lanes odd_cd = __builtin_shufflevector(*c, *d, 1, 5, 3, 7);
    out[0] = __builtin_shufflevector(even_ab, even_cd, 0, 1, 4, 5);
    out[1] = __builtin_shufflevector(odd_ab, odd_cd, 0, 1, 4, 5);
    out[2] = __builtin_shufflevector(even_ab, even_cd, 2, 3, 6, 7);
    out[3] = __builtin_shufflevector(odd_ab, odd_cd, 2, 3, 6, 7);
}

/* One wild value would widen a feature's scale for good, and so silence it. It is learned as a tamer one. */
INLINE void tame(feature *const *four, lesson *l, const lanes *counts, const lanes *squares, lanes *x) {
    tests wild = *x * *x * *counts > WILDEST * WILDEST * *squares;
    for (size_t j = 0; __builtin_expect(ANY(wild), 0) && j < SIZES; j++) {
        double tamed = wild[j] ? copysign(WILDEST * sqrt((*squares)[j] / (*counts)[j]), (*x)[j]) : (*x)[j];
        for (size_t family = 0; family < MEMBERS; family += SIZES)
            FAMILY(l->scores, family) += FAMILY(four[j]->weights, family) * (tamed - (*x)[j]);
        (*x)[j] = tamed;
    }
}

INLINE void observe(feature *const *four, lesson *l, lanes *value, directions *d) {
    lanes old[SIZES];
    transpose(&four[0]->moments, &four[1]->moments, &four[2]->moments, &four[3]->moments, old);
    lanes old_squares = old[SPREAD] + old[COUNT] * old[MEAN] * old[MEAN];
    tame(four, l, &old[COUNT], &old_squares, value);
    lanes x = d->value = *value;
    lanes count = d->moments[COUNT] = old[COUNT] + 1;
    lanes per_count = d->per_count = 1 / count;
    lanes mean = d->moments[MEAN] = old[MEAN] + (x - old[MEAN]) * per_count;
    d->moments[SPREAD] = old[SPREAD] + (x - old[MEAN]) * (x - mean);
    d->moments[ENERGY] = old[ENERGY];
    d->old_spread = old[SPREAD];
    d->old_squares = old_squares;
}

INLINE void observe_four(const column *c, const row *x, size_t first, size_t count, lesson *l,
                         directions *d) {
    feature filler;
    feature *four[SIZES];
    if (count < SIZES)
        filler = (feature){0};
    for (size_t j = 0; j < SIZES; j++)
        four[j] = j < count ? feature_at(c, x, first + j) : &filler;
    narrow_lanes given = {1, 1, 1, 1};
    if (x->values != NULL)
        memcpy(&given, x->values + first, count * sizeof(float));
    lanes value = __builtin_convertvector(given, lanes);
    observe(four, l, &value, d);
}

/* Follows observe_four() in a loop of its own: together they make a chain of arithmetic too long for the
 * processor to overlap with the next. Lanes that only fill up a row have no past, so they never shrink. */
INLINE void rescale_four(const column *c, const row *x, size_t first, lesson *l, directions *d) {
    lanes mean = d->moments[MEAN];
    lanes spread = d->moments[SPREAD];
    /* An absent feature is not updated, so only one that is nearly always present can be centred. */
    lanes presence = d->moments[COUNT] * l->per_t;
    presence *= presence;
    presence *= presence;
    lanes share = (lanes)((tests)(presence * presence * (1 - d->per_count * d->per_count)) & (spread > 0));
    lanes offset = (mean - share * mean) * (mean - share * mean);
    d->variance = spread * d->per_count + offset;
    d->square = spread * d->per_count + mean * mean;
    d->centre = share * mean;

    lanes old_count = d->moments[COUNT] - 1;
    lanes old_variances = d->old_spread + old_count * offset;
    tests spread_out = 1.5 * old_variances < old_count * d->variance;
    tests grown = 1.5 * d->old_squares < old_count * d->square;
    for (size_t j = 0; __builtin_expect(ANY(spread_out | grown), 0) && j < SIZES; j++) {
        if (!spread_out[j] && !grown[j])
            continue;
        feature *f = feature_at(c, x, first + j);
        if (spread_out[j])
            shrink(f, c->state, l, ADAPTIVE, sqrt(old_variances[j] / (old_count[j] * d->variance[j])),
                   d->value[j], share[j] * f->moments[MEAN]);
        for (size_t family = ANNEALED; grown[j] && family < MEMBERS; family += SIZES)
            shrink(f, c->state, l, family, sqrt(d->old_squares[j] / (old_count[j] * d->square[j])),
                   d->value[j], 0);
    }
}
