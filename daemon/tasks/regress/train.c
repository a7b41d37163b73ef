/* Learning numbers from a batch. All that can fail comes before the first example is learned. */
#include "daemon/tasks/regress/regress.h"
#include "daemon/tasks/size_limit.h"
#include "daemon/tasks/steps.h"

/* One example on its way to being learned. */
typedef struct {
    const row *x;
    const row *positions;
    double y;
    double weight;
    const prediction *served; /* or NULL */
} number_example;

static double linear_value(const estimator *e, const value_limits *limits, const row *positions) {
    serving served;
    scorer s = estimator_scorer(e, 0, &served);
    return value_limited(limits, estimator_score(e, &s, positions));
}

/* A key outlives its model, so its memo may be another task's or learner's. */
static bool has_own_memo(const estimator *e, const prediction *served) {
    if (served == NULL || served->score_count != 1 || !prediction_has_scores(served))
        return false;
    return served->memo.size == regress_memo_bytes(e);
}

/* Returns what the model answered just before. A wild target changes nothing but what is known of targets. */
static double learn_example(estimator *e, column *c, const number_example *example, bool *is_wild) {
    target_scale *targets = &regressor_of(e)->targets;
    value_limits limits = regress_limits(e);
    target_scale before = {targets->centre, targets->unit};
    double value = linear_value(e, &limits, example->positions);
    double weight = weight_to_learn(e, example->weight);
    *is_wild = !targets_note(targets, example->y, weight);
    bool has_new_units = targets->centre != before.centre || targets->unit != before.unit;
    double unit = targets_unit(targets);
    double answer = value;
    if (*is_wild || has_new_units)
        answer = value_of(&limits, estimator_trees(e), example->x, value);
    if (has_new_units) {
        limits = regress_limits(e);
        value = linear_value(e, &limits, example->positions);
        if (e->forest != NULL)
            forest_set_units(e->forest, targets->centre, unit);
    }
    if (*is_wild)
        return answer;

    double judged = 0;
    c->judged = &judged;
    c->usual_target = targets->recent_mean;
    c->spread = sqrt(targets->recent_variance);
    e->learner->learn(c, example->positions, (example->y - targets->centre) / unit, weight);
    c->judged = NULL;
    if (e->forest != NULL) {
        judged = value_limited(&limits, targets->centre + unit * judged);
        forest_learn(e->forest, &(forest_example){example->x, example->y, weight, &value, &judged, 1},
                     c->pace);
    }
    return has_new_units ? answer : value_limited(&limits, value);
}

/* Says whether the interval held the outcome. */
static bool learn_and_judge(estimator *e, column *c, const number_example *example, uint64_t number,
                            judgement *out) {
    regressor *r = regressor_of(e);
    bool is_keyed = has_own_memo(e, example->served);
    bool knows_nothing = r->targets.unit == 0;
    answered_number a = {.then = {r->interval.radius, r->targets.mean}, example->y};
    c->memo =
        is_keyed && e->learner->memo_bytes > 0 ? example->served->memo.data + sizeof(number_memo) : NULL;
    bool is_wild = false;
    a.value = learn_example(e, c, example, &is_wild);
    double error = fabs(a.actual - a.value);
    if (is_keyed) {
        a.value = example->served->scores[0];
        memcpy(&a.then, example->served->memo.data, sizeof a.then);
    }
    /* A key from before there was an interval says nothing of the errors to come. */
    if (a.then.radius > 0)
        error = fabs(a.actual - a.value);
    if (!knows_nothing) {
        value_limits limits = regress_limits(e);
        interval_note(&r->interval, fmin(error, limits.most - limits.least), e->interval,
                      targets_unit(&r->targets));
    }
    if (out != NULL)
        *out = (judgement){(float)example->weight, is_wild ? NAN : narrowed(fabs(a.actual - a.value))};
    return regress_count(e, a, example->weight, is_wild, number);
}

static bool prepare(estimator *e, const batch *b, workspace *w, column *c, fault *f) {
    if (!check_work(b, 1, f) || !size_limit_check(e, batch_rows(b), 1, w, f))
        return false;
    if (!pace_announce(w->resources.pace, estimator_work(e, b->count, b->nonzeros, 1), f))
        return false;
    return table_tidy(&e->table, w->resources, f) && steps_make_room(e, batch_rows(b), b->count, w, c, f);
}

bool regress_learn(estimator *e, const batch *b, const prediction *served, workspace *w, fault *f) {
    column c = estimator_column(e);
    c.pace = w->resources.pace;
    e->table.learning = !w->is_replaying;
    if (!prepare(e, b, w, &c, f))
        return false;
    if (w->on_accepted != NULL)
        w->on_accepted(w->accepted_context);
    estimator_select(e, 0, &c);
    uint64_t misses = 0;
    for (size_t i = 0; i < b->count; i++) {
        const row *positions = &w->placement.rows[i];
        double y = clamp(batch_label(b, i).amount, -LARGEST_TARGET, LARGEST_TARGET);
        number_example example = {&b->rows[i], positions, y, batch_weight(b, i), served ? &served[i] : NULL};
        judgement *out = w->lists_judgements ? &BUFFER_ITEMS(&w->judgements, judgement)[i] : NULL;
        misses += !learn_and_judge(e, &c, &example, e->examples + i + 1, out);
        mark_if_touched(&c, positions);
        forget_if_due(e, &c);
        spend_on_row(e, &c, positions);
    }
    steps_finish(e, b->count, misses, w);
    return true;
}
