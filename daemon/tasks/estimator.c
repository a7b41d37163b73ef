#include "daemon/table/forgetting.h"
#include "daemon/tasks/task.h"

/* An example costs about as much as this many features more. */
enum { FEATURES_PER_EXAMPLE = 8 };

bool estimator_add_column(estimator *e, resources r, fault *f) {
    const learner *l = e->learner;
    if (!buffer_reserve(&e->states, l->state_bytes))
        return fail_memory(f);
    if (!resources_take(r, l->state_bytes, f) || !table_add_column(&e->table, r, f))
        return false;
    e->states.size += l->state_bytes;
    column c = estimator_column(e);
    estimator_select(e, estimator_columns(e) - 1, &c);
    memset(c.state, 0, l->state_bytes);
    if (l->start != NULL)
        l->start(&c);
    return true;
}

void estimator_drop_columns(estimator *e, size_t kept) {
    table_drop_columns(&e->table, kept);
    e->states.size = kept * e->learner->state_bytes;
}

serving estimator_serve(const estimator *e, size_t index) {
    column c = estimator_column(e);
    estimator_select(e, index, &c);
    return e->learner->serve(&c);
}

scorer estimator_scorer(const estimator *e, size_t index, serving *served) {
    *served = e->task->serve(e, index);
    return learner_scorer(e->learner, (double *)table_cell(&e->table, index, 0), served);
}

/* A cell that a rescale has reached holds the weight itself. */
static double weight_at(const estimator *e, const scorer *s, uint32_t position) {
    const rescaling *under_way = &e->table.rescaling;
    if (s->values == under_way->cells && position < under_way->done && s->terms[0].factor != 0)
        return s->values[position];
    return scorer_weight(s, position);
}

double estimator_score(const estimator *e, const scorer *s, const row *x) {
    if (e->table.rescaling.done == 0 || s->values != e->table.rescaling.cells)
        return scorer_score(s, x);
    double score = scorer_bias(s);
    for (size_t i = 0; i < x->count; i++)
        score += weight_at(e, s, row_index(x, i)) * row_value(x, i);
    return score;
}

double estimator_weight(const estimator *e, size_t column_index, uint32_t feature_index) {
    serving served;
    scorer s = estimator_scorer(e, column_index, &served);
    return e->table.capacity > 0 ? weight_at(e, &s, table_position(&e->table, feature_index)) : 0;
}

/* Each score column has a contest of its own, so a member's record is its mean over them. */
static void pack_standing(const estimator *e, size_t member, double unit, buffer *out) {
    column c = estimator_column(e);
    standing sum = {0};
    size_t served = 0;
    for (size_t k = 0; k < estimator_served_columns(e); k++) {
        estimator_select(e, k, &c);
        standing own = e->learner->rank(&c, member);
        sum = (standing){own.name, sum.loss + own.loss, sum.error + own.error};
        served += own.serves;
    }
    fields map = fields_open(out);
    pack_text(field(&map, "member"), span_of(sum.name));
    pack_double(field(&map, "loss"), unit * unit * sum.loss / (double)estimator_served_columns(e));
    pack_double(field(&map, "error"), unit * sum.error / (double)estimator_served_columns(e));
    pack_uint(field(&map, "serves"), served);
}

void estimator_report_learner(const estimator *e, double unit, fields *out) {
    size_t members = estimator_served_columns(e) > 0 ? e->learner->members : 0;
    if (e->learner->members > 0)
        pack_array(field(out, "standings"), members);
    for (size_t member = 0; member < members; member++)
        pack_standing(e, member, unit, out->out);
    if (e->forest != NULL)
        forest_report(e->forest, field(out, "forest"));
}

size_t estimator_work(const estimator *e, size_t examples, size_t nonzeros, size_t columns) {
    const learner *l = e->learner;
    size_t work = (nonzeros + examples * FEATURES_PER_EXAMPLE) * l->slots * columns;
    work += forgetting_work(&e->table, nonzeros);
    if (e->forest != NULL)
        work += forest_work(e->forest, examples);
    if (l->may_rescale == NULL)
        return work;
    column c = estimator_column(e);
    for (size_t k = 0; k < estimator_columns(e); k++) {
        estimator_select(e, k, &c);
        if (l->may_rescale(&c, examples))
            work += table_used(&e->table);
    }
    return work;
}
