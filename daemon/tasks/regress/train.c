/* Learning numbers from a batch. All that can fail comes before the first example is learned. */
#include "daemon/tasks/regress/regress.h"

#include "daemon/tasks/driving.h"

void regress_follow_targets(estimator *e) {
    const target_scale *targets = &regressor_of(e)->targets;
    e->predictor.centre = targets->centre;
    e->predictor.unit = targets_unit(targets);
    e->predictor.bounds = targets_bounds(targets);
    predictor_follow(&e->predictor);
}

/* A key outlives its model, so its memo may be another task's or predictor's. */
static bool has_own_memo(const estimator *e, const prediction *served) {
    if (served == NULL || served->score_count != 1 || !prediction_has_scores(served))
        return false;
    return served->memo.size == regress_memo_bytes(e);
}

/* Returns what the model answered just before. A wild target changes nothing but what is known of targets. */
static double learn_example(estimator *e, training *t, bool *is_wild) {
    predictor *p = &e->predictor;
    target_scale *targets = &regressor_of(e)->targets;
    target_scale before = {targets->centre, targets->unit};
    *is_wild = !targets_note(targets, t->target, t->weight);
    bool has_new_units = targets->centre != before.centre || targets->unit != before.unit;
    double answer = 0;
    if (*is_wild || has_new_units)
        methods_of(p)->score(p, &(scoring){t->x, t->positions, 1, 1, &answer}, NULL);
    if (has_new_units)
        regress_follow_targets(e);
    t->usual_target = targets->recent_mean;
    t->spread = sqrt(targets->recent_variance);
    if (*is_wild)
        predictor_note_row(p, t->positions, false);
    else
        methods_of(p)->learn(p, t, has_new_units ? &(double){0} : &answer);
    answer = has_new_units ? answer : score_bounded(&p->bounds, answer);
    p->bounds = targets_bounds(targets);
    return answer;
}

/* Fills in what the model answered. Says whether the target was wild. */
static bool learn_and_answer(estimator *e, training *t, const prediction *served, answered_number *a) {
    regressor *r = regressor_of(e);
    const predictor *p = &e->predictor;
    bool is_keyed = has_own_memo(e, served);
    bool knows_nothing = r->targets.unit == 0;
    *a = (answered_number){.then = {r->interval.radius, r->targets.mean}, t->target};
    t->memo = is_keyed && methods_of(p)->memo_bytes > 0 ? served->memo.data + sizeof(number_memo) : NULL;
    bool is_wild = false;
    a->value = learn_example(e, t, &is_wild);
    double error = fabs(a->actual - a->value);
    if (is_keyed) {
        a->value = served->scores[0];
        memcpy(&a->then, served->memo.data, sizeof a->then);
    }
    /* A key from before there was an interval says nothing of the errors to come. */
    if (a->then.radius > 0)
        error = fabs(a->actual - a->value);
    if (!knows_nothing)
        interval_note(&r->interval, fmin(error, p->bounds.most - p->bounds.least),
                      e->settings->task_values[INTERVAL], p->unit);
    return is_wild;
}

bool regress_learn(estimator *e, const batch *b, const prediction *served, workspace *w, fault *f) {
    training t;
    if (!check_work(b, 1, f) || !training_admit(e, batch_rows(b), 1, 0, w, f) ||
        !training_begin(e, batch_rows(b), b->count, w, &t, f))
        return false;
    uint64_t misses = 0;
    for (size_t i = 0; i < b->count; i++) {
        t.x = &b->rows[i];
        t.positions = &w->placement.rows[i];
        t.target = clamp(batch_label(b, i).amount, -LARGEST_TARGET, LARGEST_TARGET);
        t.weight = weight_to_learn(e, batch_weight(b, i));
        answered_number a;
        bool is_wild = learn_and_answer(e, &t, served ? &served[i] : NULL, &a);
        if (w->lists_judgements)
            BUFFER_ITEMS(&w->judgements, judgement)
        [i] = (judgement){(float)batch_weight(b, i), is_wild ? NAN : narrowed(fabs(a.actual - a.value))};
        misses += !regress_count(e, a, batch_weight(b, i), is_wild, e->examples + i + 1);
        training_end_example(e, &t);
    }
    training_finish(e, b->count, misses, w);
    return true;
}
