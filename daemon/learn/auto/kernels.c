#include "daemon/learn/auto/kernels.h"

#include "daemon/learn/auto/many_classes.h"
#include "daemon/learn/auto/two_classes.h"

enum { BLOCKS_AHEAD = 2 };

/* Of `count` halves of lanes that lie at the same place in each cell of a column. */
INLINE void multiply_halves(const float *weights, size_t count, const row *x, double *products) {
    half_doubles sums[CELL_BYTES / sizeof(half_lanes)] = {0};
    for (size_t i = 0; i < x->count; i++) {
        const float *own = weights + (size_t)row_index(x, i) * (CELL_BYTES / sizeof(float));
        for (size_t k = 0; k < count; k++)
            sums[k] += as_doubles(HALF_AT(own, k * HALF)) * row_value(x, i);
    }
    memcpy(products, sums, count * sizeof *sums);
}

static void multiply(const predictor *p, const row *positions, size_t block, size_t members,
                     double *products) {
    if (positions->count == 0) { /* the table may have no cells yet */
        memset(products, 0, members * (p->is_binary ? 1 : LANES) * sizeof *products);
        return;
    }
    if (p->is_binary) {
        multiply_halves(((const two_class_cell *)table_cell(&p->table, 0, 0))->weights, 1, positions,
                        products);
        return;
    }
    if (block + BLOCKS_AHEAD < blocks_for(p->outputs) && positions->indices != NULL) {
        fetch_cells((const char *)settled_cells(p, block + BLOCKS_AHEAD), positions, 0, positions->count);
        if (members > STEADY)
            fetch_cells((const char *)steady_cells(p, block + BLOCKS_AHEAD), positions, 0, positions->count);
    }
    multiply_halves((const float *)settled_cells(p, block), 4, positions, products);
    if (members > STEADY)
        multiply_halves(steady_cells(p, block)->steady, 2, positions, products + (size_t)STEADY * LANES);
}

const auto_kernels KERNELS = {learn_two_classes, learn_many_classes, teach_class, multiply};
