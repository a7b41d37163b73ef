/* Merging and removing the columns of classes.
 *
 * The heir of classes that merge has learned to say no to the others, so their knowledge is added to it. Each
 * of K columns scores its own class at about +m and the rest at about −m. So the K scores add up to
 * (2 − K) m, and
 *
 *     score of A or B = score of A + score of B − (sum of all K scores) / (K − 2)
 *
 * is +m for either class and −m for the rest. That is linear, so it can be applied weight by weight. */
#include "daemon/learn/linear/columns.h"

#include <stdlib.h>

typedef struct {
    const class_moves *moves;
    weight_view served;
    size_t serving_count; /* K */
    double *weights;      /* room for one a class */
} merger;

static void shift(const predictor *p, size_t output, size_t position, double amount) {
    const learner *l = learner_of(p);
    column c = column_of(p, output);
    double *slots = position == BIAS_POSITION ? NULL : c.cells + position * l->slots;
    if (l->shift != NULL)
        l->shift(&c, slots, amount);
    else if (slots != NULL)
        slots[0] += amount;
    else
        ((double *)c.state)[l->bias_offset / sizeof(double)] += amount;
}

static void merge_weights(const predictor *p, const merger *m, size_t position) {
    const class_moves *moves = m->moves;
    double sum = 0;
    for (size_t k = 0; k < moves->before; k++) {
        m->weights[k] = predictor_holds_back(p, k) ? 0 : weight_at(&m->served, position, k);
        sum += m->weights[k];
    }
    for (size_t k = 0; k < moves->before; k++) {
        double amount = m->weights[k] - sum / (double)(m->serving_count - 2);
        if (moves->is_added[k] && amount != 0)
            shift(p, moves->heirs[moves->destinations[k]], position, amount);
    }
}

static void add_knowledge(const predictor *p, merger *m, pace *pace) {
    bool any = false;
    for (size_t k = 0; k < m->moves->before; k++) {
        m->serving_count += !predictor_holds_back(p, k);
        any |= m->moves->is_added[k];
    }
    if (!any || m->serving_count <= 2)
        return;
    merge_weights(p, m, BIAS_POSITION);
    TABLE_EACH (position, &p->table, table_feature_work(&p->table), pace)
        merge_weights(p, m, position);
}

/* Two classes share one column, which is that of the second against the rest. */
bool ovr_move_classes(predictor *p, const class_moves *moves, pace *pace, fault *f) {
    size_t state_bytes = learner_of(p)->state_bytes;
    void *room = calloc(moves->before + 1, size_max(state_bytes, sizeof(pages)));
    merger m = {moves, .weights = room};
    bool ok = room != NULL && weight_view_begin(&m.served, p);
    if (ok) {
        const uint32_t *kept = moves->heirs + moves->turns_binary;
        size_t count = moves->after - moves->turns_binary;
        add_knowledge(p, &m, pace);
        table_pick_columns(&p->table, kept, count, room);
        buffer_pick(&columns_of(p)->states, state_bytes, kept, count, room);
    }
    buffer_fini(&m.served.room);
    free(room);
    return ok || fail_memory(f);
}
