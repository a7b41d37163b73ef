#include "daemon/engine/catalog/delta_log.h"

delta_log *delta_log_create(model *m, uint64_t epoch) {
    delta_log *d = malloc(sizeof *d);
    if (d == NULL)
        return NULL;
    *d = (delta_log){
        .epoch = epoch, .version = m->version, .columns = model_columns(m), .terms = delta_terms(m)};
    /* A small table would soon count as changed all over, and a whole delta carries whole trees. */
    d->changes.keeps_marking = m->estimator.forest != NULL;
    if (m->estimator.forest != NULL)
        forest_forget_changes(m->estimator.forest);
    table_watch(&m->estimator.table, &d->changes);
    return d;
}

void delta_log_destroy(delta_log *d, model *m) {
    if (d == NULL)
        return;
    table_unwatch(&m->estimator.table, &d->changes);
    changes_fini(&d->changes);
    free(d);
}
