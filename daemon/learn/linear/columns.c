#include "daemon/learn/linear/columns.h"

#include "proto/base/hash.h"

bool ovr_start(predictor *p, fault *) {
    p->table.cell_bytes = learner_of(p)->slots * sizeof(double);
    columns_of(p)->kernels = kernels_best();
    return true;
}

void ovr_stop(predictor *p) {
    buffer_fini(&columns_of(p)->states);
}

predictor_sizes ovr_sizes(const predictor *p) {
    size_t bytes = columns_of(p)->states.size;
    return (predictor_sizes){bytes, bytes, 0, p->outputs * learner_of(p)->terms * sizeof(double)};
}

bool ovr_set_outputs(predictor *p, size_t count, resources r, fault *f) {
    const learner *l = learner_of(p);
    buffer *states = &columns_of(p)->states;
    if (count <= p->outputs) {
        table_drop_columns(&p->table, count);
        states->size = count * l->state_bytes;
        return true;
    }

    if (!buffer_reserve(states, l->state_bytes))
        return fail_memory(f);
    if (!resources_take(r, l->state_bytes, f) || !table_add_column(&p->table, r, f))
        return false;
    buffer_grow_zeroed(states, count * l->state_bytes);
    column c = column_of(p, count - 1);
    if (l->start != NULL)
        l->start(&c);
    return true;
}

void ovr_write(const predictor *p, bool, fields *record) {
    pack_bin(field(record, "state"), buffer_span(&columns_of(p)->states));
}

bool ovr_read(predictor *p, const object *record, bool is_foreign, resources, fault *f) {
    buffer *states = &columns_of(p)->states;
    span stored;
    if (!read_bytes(object_get(record, "state"), "state", states->size, &stored, f))
        return false;
    if (is_foreign && !doubles_are_finite(stored.data, stored.size))
        return refuse(f, "state holds a number that is not finite");
    if (stored.size > 0)
        memcpy(states->data, stored.data, stored.size);
    return true;
}

uint64_t ovr_fingerprint(const predictor *p, uint64_t seed) {
    span states = buffer_span(&columns_of(p)->states);
    return XXH3_64bits_withSeed(states.data, states.size, seed);
}
