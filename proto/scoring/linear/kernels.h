/* The inner loops, once in portable C and once for AVX2. Both give the same bits.
 *
 * That takes one order of summation. The products of a row's whole blocks of eight go into eight lanes by
 * their place in the row. The lanes are added as ((0+4) + (2+6)) + ((1+5) + (3+7)). The products left over
 * are summed from left to right, and added last. A dense row with no zeros is its own sparse form, so those
 * two agree too. */
#pragma once

#include "proto/features/row.h"

enum { KERNEL_LANES = 8 };

typedef struct {
    double first;
    double second;
} pair;

typedef struct {
    /* w · x, and w += step x, on one weight an index. */
    double (*dot)(const double *w, const row *x);
    void (*add)(double *w, const row *x, double step);
    /* The same on two vectors whose weights alternate. */
    pair (*dot_pairs)(const double *w, const row *x);
    void (*add_pairs)(double *w, const row *x, pair step);
    /* w · x, while the weights of `ahead`, a sparse row, are brought into the cache. */
    double (*dot_fetching)(const double *w, const row *x, const row *ahead);
} kernels;

extern const kernels kernels_portable;
extern const kernels kernels_avx2; /* only on x86-64 */

/* The fastest that this CPU runs. */
const kernels *kernels_best(void);
