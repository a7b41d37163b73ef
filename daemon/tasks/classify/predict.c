#include "daemon/tasks/classify/classify.h"

/* Work for each score that has nothing to do with the row: finding the column's formula, and packing. */
enum { WORK_PER_SCORE = 32 };

static void score_rows(const estimator *e, const row *rows, size_t count, double *scores, pace *p) {
    size_t columns = estimator_served_columns(e);
    for (size_t k = 0; k < columns; k++) {
        serving served;
        scorer s = estimator_scorer(e, k, &served);
        for (size_t i = 0; i < count; i++) {
            scores[i * columns + k] = estimator_score(e, &s, &rows[i]);
            pace_spend(p, rows[i].count + WORK_PER_SCORE);
        }
    }
}

bool classify_predict(const estimator *e, const batch *b, workspace *w, fields *reply, fault *f) {
    size_t columns = estimator_served_columns(e);
    size_t work = (b->nonzeros * size_min(e->learner->slots, 4) + b->count * WORK_PER_SCORE) * columns;
    if (!check_work(b, columns, f) || !pace_announce(w->resources.pace, work, f))
        return false;
    if (!table_find(&e->table, batch_rows(b), &w->placement, f))
        return false;
    buffer_clear(&w->scores);
    double *scores = buffer_extend(&w->scores, b->count * columns * sizeof *scores);
    if (scores == NULL)
        return fail_memory(f);
    score_rows(e, w->placement.rows, b->count, scores, w->resources.pace);
    classes served = classes_head(e->classes, columns);
    verdict_pack(&(verdict){&served, scores, b->count, e->learner->gives_probabilities}, reply);
    return true;
}
