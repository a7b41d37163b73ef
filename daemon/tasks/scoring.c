#include "daemon/tasks/scoring.h"

/* The first is the work for a score that has nothing to do with the row, such as packing it. */
enum { WORK_PER_SCORE = 32, RANKING_FACTOR = 4, MOST_WORK_PER_WEIGHT = 4 };

bool scoring_run(const estimator *e, const batch *b, bool ranks, workspace *w, fault *f) {
    const predictor *p = &e->predictor;
    size_t outputs = estimator_served_outputs(e);
    size_t row_work =
        outputs * WORK_PER_SCORE * (ranks ? RANKING_FACTOR : 1) + methods_of(p)->work_to_score_row;
    size_t feature_work = size_min(table_feature_work(&p->table), outputs * MOST_WORK_PER_WEIGHT);
    if (!check_work(b, outputs, f) ||
        !pace_announce(w->resources.pace, b->count * row_work + b->nonzeros * feature_work, f) ||
        !table_find(&p->table, batch_rows(b), &w->placement, f))
        return false;
    double *scores = buffer_renew(&w->scores, b->count * outputs * sizeof *scores);
    if (scores == NULL)
        return fail_memory(f);
    return methods_of(p)->score(
        p, &(scoring){b->rows, w->placement.rows, b->count, outputs, scores, w->resources.pace}, f);
}
