/* The first step of a prediction, which is the same for every task. */
#include "daemon/tasks/scoring.h"

/* Work for each score that has nothing to do with the row: finding the column's formula, and packing. */
enum { WORK_PER_SCORE = 32, RANKING_FACTOR = 4, CACHED_BYTES = 16 << 20, CACHE_LINE = 64 };

/* Fetches a column's state now, and has the scorer of the column before fetch its cells. */
static void prefetch_column(const estimator *e, size_t index, scorer *before) {
    column c = estimator_column(e);
    estimator_select(e, index, &c);
    for (size_t at = 0; at < e->learner->state_bytes; at += CACHE_LINE)
        __builtin_prefetch((const char *)c.state + at);
    before->next_values = c.cells;
}

static bool score_rows(const estimator *e, const row *rows, size_t count, double *scores, pace *p, fault *f) {
    size_t columns = estimator_served_columns(e);
    bool waits_for_memory = count == 1 && table_bytes(&e->table) > CACHED_BYTES;
    for (size_t k = 0; k < columns; k++) {
        if (count > 1 && !pace_check_wanted(p, f))
            return false;
        serving served;
        scorer s = estimator_scorer(e, k, &served);
        if (waits_for_memory && k + 1 < columns)
            prefetch_column(e, k + 1, &s);
        for (size_t i = 0; i < count; i++) {
            scores[i * columns + k] = estimator_score(e, &s, &rows[i]);
            pace_spend(p, rows[i].count + WORK_PER_SCORE);
        }
    }
    return true;
}

bool scoring_run_linear(const estimator *e, const batch *b, bool ranks, workspace *w, fault *f) {
    size_t columns = estimator_served_columns(e);
    size_t work = (b->nonzeros * size_min(e->learner->slots, 4) +
                   b->count * WORK_PER_SCORE * (ranks ? RANKING_FACTOR : 1)) *
                  columns;
    work += e->forest ? b->count * WORK_OF_TREES : 0;
    if (!check_work(b, columns, f) || !pace_announce(w->resources.pace, work, f))
        return false;
    if (!table_find(&e->table, batch_rows(b), &w->placement, f))
        return false;
    buffer_clear(&w->scores);
    double *scores = buffer_extend(&w->scores, b->count * columns * sizeof *scores);
    if (scores == NULL)
        return fail_memory(f);
    return score_rows(e, w->placement.rows, b->count, scores, w->resources.pace, f);
}
