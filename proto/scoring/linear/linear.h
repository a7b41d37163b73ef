/* How a linear model scores. The daemon predicts with this and so does a replica, which is why both give the
 * same bits.
 *
 * Each feature has a few values in a score column, one for each term. With v the values of one term:
 *
 *     score = (Σ factor (v·x + offset) + bias) / divisor
 *
 * That is a linear model, whose weights are Σ v factor / divisor. It is written this way because rounding
 * depends on the order of the arithmetic, and this form can follow the order of every learner. */
#pragma once

#include "proto/features/row.h"

typedef struct {
    double factor; /* with 0, the term is left out */
    double offset;
} term;

static inline double term_score(const term *t, double dot_product) {
    return t->factor == 0 ? 0 : t->factor * (dot_product + t->offset);
}

/* The order in which v·x adds up its products. */
typedef enum {
    SUM_SERIAL,   /* from left to right */
    SUM_IN_LANES, /* as kernels.h describes */
} summation;

/* A view of one score column. The indices of the rows that it scores are positions in `values`. */
typedef struct {
    const double *values; /* term j of a position is at values[position * stride + j] */
    size_t stride;
    size_t positions; /* those from here on count as zeros. Unless it is SIZE_MAX, a row's must rise. */
    summation order;
    const term *terms;
    size_t term_count;
    double bias;
    double divisor;
    const double *next_values; /* optional: of the column that scores the same row next, to be prefetched */
} linear_model;

double linear_score(const linear_model *s, const row *x);

/* The plain linear model. It scores alike, except in the last bits. */
double linear_bias(const linear_model *s);

static inline double linear_factor(const linear_model *s, size_t j) {
    return s->terms[j].factor / s->divisor;
}

static inline double linear_weight(const linear_model *s, size_t position) {
    double weight = 0;
    for (size_t j = 0; j < s->term_count; j++)
        if (s->terms[j].factor != 0)
            weight += linear_factor(s, j) * s->values[position * s->stride + j];
    return weight;
}
