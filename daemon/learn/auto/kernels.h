/* The vector code of auto. meson.build compiles kernels.c once for each kind of processor, and all give the
 * same bits. */
#pragma once

#include "daemon/learn/auto/state.h"

enum { SCRATCH_BYTES_PER_FEATURE = 100, SCRATCH_BYTES_PER_BLOCK = 260 };

struct auto_kernels {
    void (*learn_two_classes)(predictor *p, const training *t, double *served);
    void (*learn_many_classes)(predictor *p, const training *t, double *served);
    /* This is the predictor's method. */
    void (*teach_class)(predictor *p, const training *t, const row *positions, bool is_own, double weight);
    /* Writes each member's θ·x, without its bias: for two classes in the first four, or for the classes of
     * one block. They are in float64, and add up from left to right, as in a replica. */
    void (*multiply)(const predictor *p, const row *positions, size_t block, size_t members,
                     double *products);
};

/* The scratch memory that they need, for rows of up to so many features. */
static inline size_t auto_scratch_bytes(size_t longest, size_t outputs) {
    return 2 * (size_t)CELL_BYTES +
           (longest + MOST_PATCHY + 2 * (size_t)BLOCK_CLASSES) * SCRATCH_BYTES_PER_FEATURE +
           blocks_for(outputs) * SCRATCH_BYTES_PER_BLOCK;
}

extern const auto_kernels auto_kernels_portable;
extern const auto_kernels auto_kernels_avx2, auto_kernels_avx512; /* only on x86-64 */
