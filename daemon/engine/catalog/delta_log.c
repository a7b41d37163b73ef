#include "daemon/engine/catalog/delta_log.h"

delta_log *delta_log_create(model *m, uint64_t epoch) {
    delta_log *d = malloc(sizeof *d);
    if (d == NULL)
        return NULL;
    *d = (delta_log){
        .epoch = epoch, .version = m->version, .outputs = model_outputs(m), .terms = delta_terms(m)};
    /* A small table would soon count as changed all over, and a whole delta carries all that the predictor
     * has beside it. */
    d->changes.keeps_marking = model_methods(m)->forget_changes != NULL;
    delta_forget_changes(m);
    table_watch(model_table(m), &d->changes);
    return d;
}

void delta_log_destroy(delta_log *d, model *m) {
    if (d == NULL)
        return;
    table_unwatch(model_table(m), &d->changes);
    changes_fini(&d->changes);
    free(d);
}
