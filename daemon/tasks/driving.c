#include "daemon/tasks/driving.h"

/* An example costs about as much as this many features more. */
enum { FEATURES_PER_EXAMPLE = 8, WORK_PER_NUMBER = 8 };

static size_t learning_work(const predictor *p, row_set rows, size_t outputs) {
    size_t features = rows.nonzeros + rows.count * FEATURES_PER_EXAMPLE;
    size_t upkeep = methods_of(p)->upkeep_work ? methods_of(p)->upkeep_work(p, rows.count) : 0;
    return features * predictor_feature_bytes(p, outputs) / CELL_BYTES_PER_WORK + upkeep +
           rows.count * methods_of(p)->work_to_learn_row + forgetting_work(&p->table, rows.nonzeros);
}

static row_set completed_set(const batch *b, workspace *w) {
    return (row_set){completed_rows_end(&w->completed), b->count, w->completed.nonzeros,
                     size_max(b->width, w->completed.width)};
}

static bool has_named_numbers(const batch *b) {
    size_t i = 0;
    while (i < b->count && b->rows[i].numbers == NULL)
        i++;
    return i < b->count;
}

/* Gaps make features of no bytes, so they count against a message's limit. */
static bool check_completed(const workspace *w, fault *f) {
    return w->completed.nonzeros <= MAX_FEATURES ||
           fail(f, FAULT_TOO_LARGE,
                "with its gaps filled, the message makes more than the limit of %d features", MAX_FEATURES);
}

bool training_complete(const estimator *e, const batch *b, workspace *w, row_set *rows, fault *f) {
    const predictor *p = &e->predictor;
    size_t row_work = WORK_PER_NUMBER * estimator_usual(e).count;
    *rows = batch_rows(b);
    w->has_next_usual = p->algorithm->knows_usual_values && (row_work > 0 || has_named_numbers(b));
    if (!w->has_next_usual)
        return true;
    completed_rows_recycle(&w->completed);
    if (!pace_allows(w->resources.pace, b->count * row_work, f))
        return false;
    if (!usual_values_copy(&w->next_usual, &e->usual))
        return fail_memory(f);
    for (size_t i = 0; i < b->count; i++) {
        if (!usual_values_learn(&w->next_usual, &b->rows[i], e->examples + i + 1, p->bits, &w->completed))
            return fail_memory(f);
        if (!w->is_replaying && !check_completed(w, f))
            return false;
        pace_spend(w->resources.pace, WORK_PER_NUMBER * BUFFER_COUNT(&w->next_usual.served, usual_number));
    }
    *rows = completed_set(b, w);
    size_t bytes = usual_values_bytes(&w->next_usual);
    return resources_take(w->resources, bytes - size_min(bytes, usual_values_bytes(&e->usual)), f);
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
    bool learns_usual = p->algorithm->knows_usual_values && w->has_next_usual;
    if (learns_usual && !usual_values_reserve(&e->usual, &w->next_usual))
        return fail_memory(f);
    if (!methods_of(p)->prepare(p, rows, w->resources, t, f) ||
        !table_place(&p->table, rows, w->resources, &w->placement, f))
        return false;
    if (learns_usual)
        usual_values_copy(&e->usual, &w->next_usual);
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

static bool complete_questions(usual_numbers usual, const batch *b, workspace *w, row_set *rows, fault *f) {
    completed_rows_recycle(&w->completed);
    for (size_t i = 0; i < b->count; i++) {
        if (!completed_rows_add(&w->completed, usual, &b->rows[i], true))
            return fail_memory(f);
        if (!check_completed(w, f))
            return false;
        pace_spend(w->resources.pace, WORK_PER_NUMBER * usual.count);
    }
    *rows = completed_set(b, w);
    return true;
}

bool scoring_run(const estimator *e, const batch *b, bool ranks, workspace *w, fault *f) {
    const predictor *p = &e->predictor;
    size_t outputs = estimator_served_outputs(e);
    size_t row_work =
        outputs * WORK_PER_SCORE * (ranks ? RANKING_FACTOR : 1) + methods_of(p)->work_to_score_row;
    size_t feature_work = size_min(table_feature_work(&p->table), outputs * MOST_WORK_PER_WEIGHT);
    usual_numbers usual = estimator_usual(e);
    row_set rows = batch_rows(b);
    row_work += usual.count * WORK_PER_NUMBER;
    if (!check_work(b, outputs, f) ||
        !pace_announce(w->resources.pace, b->count * row_work + b->nonzeros * feature_work, f) ||
        (usual.count > 0 && !complete_questions(usual, b, w, &rows, f)) ||
        !table_find(&p->table, rows, &w->placement, f))
        return false;
    w->scored_rows = rows.rows;
    double *scores = buffer_renew(&w->scores, b->count * outputs * sizeof *scores);
    if (scores == NULL)
        return fail_memory(f);
    return methods_of(p)->score(
        p, &(scoring){rows.rows, w->placement.rows, b->count, outputs, scores, w->resources.pace}, f);
}
