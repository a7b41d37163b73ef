#include "daemon/learn/scaled.h"

void scaled_fold(column *c, double *scale) {
    double least_kept = SCALED_LEAST / fabs(*scale); /* infinite when the scale is 0 */
    for (size_t i = 0; i < table_used(c->table); i++)
        if (c->cells[i] != 0) /* a page that was never written stays unmapped */
            c->cells[i] = fabs(c->cells[i]) < least_kept ? 0 : c->cells[i] * *scale;
    *scale = 1;
    table_mark_everything(c->table);
}
