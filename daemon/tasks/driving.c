#include "daemon/tasks/driving.h"

/* An example costs about as much as this many features more. */
enum { FEATURES_PER_EXAMPLE = 8 };

static size_t learning_work(const predictor *p, row_set rows, size_t outputs) {
    size_t features = rows.nonzeros + rows.count * FEATURES_PER_EXAMPLE;
    size_t upkeep = methods_of(p)->upkeep_work ? methods_of(p)->upkeep_work(p, rows.count) : 0;
    return features * predictor_feature_bytes(p, outputs) / CELL_BYTES_PER_WORK + upkeep +
           rows.count * methods_of(p)->work_to_learn_row + forgetting_work(&p->table, rows.nonzeros);
}

bool training_admit(estimator *e, row_set rows, size_t outputs, size_t more_work, workspace *w, fault *f) {
    predictor *p = &e->predictor;
    p->table.learning = !w->is_replaying;
    return size_limit_check(e, rows, outputs, w, f) &&
           pace_announce(w->resources.pace, learning_work(p, rows, outputs) + more_work, f) &&
           table_tidy(&p->table, w->resources, f);
}

bool training_begin(estimator *e, row_set rows, size_t examples, workspace *w, training *t, fault *f) {
    predictor *p = &e->predictor;
    *t = (training){&w->scratch, w->resources.pace, .weight = 1, .outputs = p->outputs};
    if (w->lists_judgements && buffer_renew(&w->judgements, examples * sizeof(judgement)) == NULL)
        return fail_memory(f);
    if (!methods_of(p)->prepare(p, rows, w->resources, t, f) ||
        !table_place(&p->table, rows, w->resources, &w->placement, f))
        return false;
    if (w->on_accepted != NULL)
        w->on_accepted(w->accepted_context);
    return true;
}

void training_finish(estimator *e, size_t examples, uint64_t mistakes, workspace *w) {
    e->mistakes += mistakes;
    e->examples += examples;
    /* It is too late to decline, so a thread that cannot afford this leaves it to the next batch. */
    fault ignored;
    if (!pace_is_limited(w->resources.pace))
        table_tidy(&e->predictor.table, w->resources, &ignored);
}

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
