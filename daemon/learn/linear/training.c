/* Runs the learner on each column in turn. It may pause after any of them, since one row of a model with
 * thousands of classes takes milliseconds. */
#include "daemon/learn/linear/columns.h"

#include "proto/base/cpu.h"
#include "proto/base/probability.h"

enum { CACHE_LINE = 64, CACHED_BYTES = 4 << 20, PREFETCH_ROWS = 2, PREFETCH_COLUMNS = 2 };

/* The column that a learner is given, with what it need not know. */
typedef struct {
    column column;
    predictor *predictor;
} running_column;

bool ovr_prepare(predictor *p, row_set rows, resources, training *t, fault *f) {
    size_t each = learner_of(p)->scratch;
    size_t longest = 0;
    for (size_t i = 0; each > 0 && i < rows.count; i++)
        longest = size_max(longest, rows.rows[i].count);
    return buffer_reserve(t->scratch, CACHE_LINE + (longest + SCRATCH_MARGIN) * each * sizeof(double)) ||
           fail_memory(f);
}

/* Its scratch begins at the start of a cache line. It is filled in place, since reading back a struct that
 * was just written in pieces stalls the processor for a fifth of a perceptron's whole step. */
INLINE void begin_example(running_column *run, predictor *p, const training *t, size_t output) {
    char *scratch = t->scratch->data + -(uintptr_t)t->scratch->data % CACHE_LINE;
    column *c = &run->column;
    column_select(p, output, c);
    c->lambda = p->lambda;
    c->parameters = p->parameters;
    c->kernels = columns_of(p)->kernels;
    c->scratch = (double *)(void *)scratch;
    c->touched = false;
    c->ahead = NULL;
    c->judged = NULL;
    c->example = t;
    run->predictor = p;
}

static bool outgrows_cache(const table *t) {
    return t->capacity * (table_feature_bytes(t) + (t->direct ? 0 : LOOKUP_BYTES_PER_ENTRY)) > CACHED_BYTES;
}

/* Has the cells of a row fetched from the column at `cells`, by the learner if it can do that as it works. */
static void prefetch_cells(const learner *l, column *c, const double *cells, const row *x) {
    if (x->indices == NULL)
        return;
    if (cells == c->cells && (l->fetches_ahead || l->slots == 1)) {
        c->ahead = x;
        return;
    }
    for (size_t slot = 0; slot < l->slots; slot += CACHE_LINE / sizeof(double))
        for (size_t i = 0; i < x->count; i++)
            __builtin_prefetch(cells + slot + x->indices[i] * l->slots);
}

static void learn_against_rest(const predictor *p, const training *t, column *c, double *scores) {
    const learner *l = learner_of(p);
    bool prefetches = outgrows_cache(&p->table);
    const uint32_t *own = t->classes;
    for (size_t k = 0; k < t->outputs; k++) {
        size_t ahead = k + PREFETCH_COLUMNS;
        column_select(p, k, c);
        c->ahead = NULL;
        if (prefetches && ahead < t->outputs)
            prefetch_cells(l, c, table_cell(&p->table, ahead, 0), t->positions);
        else if (prefetches && t->rows_ahead > 0)
            prefetch_cells(l, c, table_cell(&p->table, ahead % t->outputs, 0), t->positions + 1);

        bool is_own = own < t->classes + t->class_count && *own == k;
        own += is_own;
        if (is_own || !t->spares_others)
            scores[k] = l->learn(c, t->positions, is_own ? 1 : -1, t->weight);
        else
            scores[k] = learner_score(l, c, t->positions);
        if (predictor_holds_back(p, k))
            scores[k] = HELD_SCORE;
        pace_spend(t->pace, (t->positions->count + 1) * l->slots);
    }
}

/* The learner sees the number in units. The score that was served is in the number's own. */
static double learn_number(const predictor *p, const training *t, column *c) {
    double served = score_bounded(&p->bounds, ovr_score_output(p, t->positions, 0));
    learner_of(p)->learn(c, t->positions, (t->target - p->centre) / p->unit, t->weight);
    if (c->judged != NULL)
        *c->judged = score_bounded(&p->bounds, p->centre + p->unit * *c->judged);
    return served;
}

void ovr_learn(predictor *p, const training *t, double *scores) {
    const learner *l = learner_of(p);
    running_column run;
    begin_example(&run, p, t, 0);
    column *c = &run.column;
    if (p->objective == OBJECTIVE_CLASSES && !p->is_binary) {
        learn_against_rest(p, t, c, scores);
    } else {
        c->judged = t->judged;
        if (t->rows_ahead >= PREFETCH_ROWS && outgrows_cache(&p->table))
            prefetch_cells(l, c, c->cells, t->positions + PREFETCH_ROWS);
        if (p->objective == OBJECTIVE_NUMBERS)
            scores[0] = learn_number(p, t, c);
        else
            scores[0] =
                l->learn(c, t->positions, p->is_binary ? 2.0 * t->classes[0] - 1 : t->target, t->weight);
    }
    predictor_note_row(p, t->positions, c->touched);
}

void ovr_teach_class(predictor *p, const training *t, const row *positions, bool is_own, double weight) {
    running_column run;
    begin_example(&run, p, t, t->classes[0]);
    learner_of(p)->learn(&run.column, positions, is_own ? 1 : -1, weight);
    predictor_note_row(p, positions, run.column.touched);
    pace_spend(t->pace, (positions->count + 1) * learner_of(p)->slots);
}

double ovr_score_class(predictor *p, const training *t) {
    column c = column_of(p, t->classes[0]);
    return learner_score(learner_of(p), &c, t->positions);
}

/* serving.c can score from the column at each pause. */
void column_rescale(column *c, double scale, double least) {
    const running_column *run = (running_column *)c;
    const table *t = &run->predictor->table;
    column_set *all = columns_of(run->predictor);
    double least_kept = least / fabs(scale); /* infinite when the scale is 0 */
    double *cells = all->rescaled_cells = c->cells;
    for (size_t start = 0; start < table_used(t); start += PACE_SLICE) {
        all->rescaled_count = size_min(start + PACE_SLICE, table_used(t));
        for (size_t i = start; i < all->rescaled_count; i++)
            if (cells[i] != 0) /* a page that was never written stays unmapped */
                cells[i] = fabs(cells[i]) < least_kept ? 0 : cells[i] * scale;
        pace_spend(c->example->pace, all->rescaled_count - start);
    }
    all->rescaled_cells = NULL;
    all->rescaled_count = 0;
    table_mark_everything(t);
}

size_t ovr_rescaling_work(const predictor *p, size_t examples) {
    size_t work = 0;
    for (size_t k = 0; learner_of(p)->may_rescale != NULL && k < p->outputs; k++) {
        column c = column_of(p, k);
        work += learner_of(p)->may_rescale(&c, examples) ? table_used(&p->table) : 0;
    }
    return work;
}
